/** A failure as people are told it: the cause, and what to do next. */
export class Problem extends Error {
  constructor(
    readonly code: string,
    detail: string,
    readonly hint: string = "",
  ) {
    super(detail);
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** From a problem document, which the `data` of a Tallyrod wallet's JSON-RPC error also is. */
export function problemIn(value: unknown): Problem | undefined {
  if (!isRecord(value) || typeof value.code !== "string" || typeof value.detail !== "string") return undefined;
  return new Problem(value.code, value.detail, typeof value.hint === "string" ? value.hint : "");
}

export function toProblem(thrown: unknown): Problem {
  if (thrown instanceof Problem) return thrown;
  const message = isRecord(thrown) ? (thrown.shortMessage ?? thrown.message) : thrown;
  return new Problem("UNEXPECTED", String(message), "try again");
}

/** The services write in lower case with no full stop, to follow "error:". */
export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}
