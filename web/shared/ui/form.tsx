// Forms that keep what was typed, and show each problem beside its field.
import { createContext, type JSX } from "preact";
import { useState } from "preact/hooks";
import type { Draft } from "../draft.ts";
import { announce } from "../notices.ts";
import { Problem, sentence, toProblem } from "../problem.ts";
import { go } from "../route.ts";
import { ActionState, type Say, useAction } from "./action.tsx";
import type { Parent } from "./bits.tsx";

type Faults = Record<string, string>;

export const FormState = createContext<{ faults: Faults; draft?: Draft }>({ faults: {} });

/** Reads a form's fields, and gathers what is wrong with them. */
export class Entries {
  readonly faults: Faults = {};
  readonly #data: FormData;

  constructor(readonly form: HTMLFormElement) {
    this.#data = new FormData(form);
  }

  text(name: string): string {
    const value = this.#data.get(name);
    return typeof value === "string" ? value.replaceAll("\r\n", "\n").trim() : "";
  }

  file(name: string): File | undefined {
    const value = this.#data.get(name);
    return value instanceof File && value.name !== "" ? value : undefined;
  }

  /** Undefined if it is blank, or has a fault. */
  optional<T>(name: string, parse: (text: string) => T): T | undefined {
    try {
      return this.text(name) === "" ? undefined : parse(this.text(name));
    } catch (thrown) {
      this.faults[name] = toProblem(thrown).message;
      return undefined;
    }
  }

  /** It means nothing until `check` has passed. */
  required<T>(name: string, parse: (text: string) => T): T {
    if (this.text(name) === "") this.faults[name] = "fill this in";
    return this.optional(name, parse) as T;
  }

  refuseIf(isWrong: boolean, name: string, fault: string): void {
    if (isWrong) this.faults[name] ??= fault;
  }

  /** Ends the submission if any field has a fault. */
  check(): void {
    if (Object.keys(this.faults).length > 0) throw new Problem("BAD_FIELD", "some fields need a change");
  }

  /** Goes to what the form has made; or, if the user has gone elsewhere meanwhile, only tells of it. */
  leadTo(href: string, news: string): void {
    if (this.form.isConnected) go(href);
    else announce(news, href);
  }

  /** A service begins a detail with the name of the field at fault. */
  adopt({ message, hint }: Problem): void {
    const [, name = "", fault] = /^(\w+)\S*: (.*)$/s.exec(message) ?? [];
    if (fault && this.#data.has(name)) this.faults[name] = hint ? `${sentence(fault)} ${sentence(hint)}` : fault;
  }
}

function focusFirstFault({ form, faults }: Entries): void {
  const field = [...form.querySelectorAll<HTMLInputElement>("[name]")].find(({ name }) => name in faults);

  field?.closest("details")?.setAttribute("open", "");
  field?.focus();
}

interface FormProps extends Parent {
  class?: string;
  /** It is emptied once what it held has been submitted. */
  draft?: Draft;
  submit: (entries: Entries, say: Say) => Promise<void> | void;
}

export function Form({ submit, draft, children, ...rest }: FormProps): JSX.Element {
  const [faults, setFaults] = useState<Faults>({});
  const action = useAction();

  const send = async (entries: Entries, say: Say): Promise<void> => {
    const submitted = JSON.stringify(draft?.values);

    setFaults({});
    try {
      await submit(entries, say);
      if (draft && JSON.stringify(draft.values) === submitted) draft.values = {};
    } catch (thrown) {
      entries.adopt(toProblem(thrown));
      if (Object.keys(entries.faults).length === 0 || !entries.form.isConnected) throw thrown;
      setFaults(entries.faults);
      focusFirstFault(entries);
    }
  };
  return (
    <form
      class={rest.class ?? "stack"}
      noValidate
      onInput={({ target }) => {
        const { name, type, value, files } = target as HTMLInputElement;
        if (draft && type !== "password") draft.values = { ...draft.values, [name]: files?.[0] ?? value };
      }}
      onSubmit={(event) => {
        const entries = new Entries(event.currentTarget);

        event.preventDefault();
        void action.run((say) => send(entries, say));
      }}
    >
      <FormState.Provider value={{ faults, draft }}>{children}</FormState.Provider>
      <ActionState of={action} />
    </form>
  );
}
