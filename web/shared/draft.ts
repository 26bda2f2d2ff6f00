export type Typed = string | File;

/** What has been typed into a form. It survives other views, and but for files, a reload of its tab. */
export class Draft {
  readonly #key: string;
  #values: Record<string, Typed> = {};

  constructor(name: string) {
    this.#key = `tallyrod.draft.${name}`;
    try {
      this.#values = JSON.parse(sessionStorage.getItem(this.#key) ?? "{}");
    } catch {
      // A browser can refuse storage.
    }
  }

  get values(): Readonly<Record<string, Typed>> {
    return this.#values;
  }

  set values(values: Record<string, Typed>) {
    const texts = Object.entries(values).filter(([, value]) => typeof value === "string");

    this.#values = values;
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(Object.fromEntries(texts)));
    } catch {
      // As above.
    }
  }
}
