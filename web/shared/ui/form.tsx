// Forms that keep what was typed, and show each problem beside its field.
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useId, useState } from "preact/hooks";
import { Problem, sentence, toProblem } from "../problem.ts";
import { ActionState, type Say, useAction } from "./action.tsx";
import type { Parent } from "./bits.tsx";

type Faults = Record<string, string>;

const FormFaults = createContext<Faults>({});

/** Reads a form's fields, and gathers what is wrong with them. */
export class Entries {
  readonly faults: Faults = {};
  readonly #data: FormData;

  constructor(
    readonly form: HTMLFormElement,
    submitter: HTMLElement | null,
  ) {
    this.#data = new FormData(form, submitter);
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
  submit: (entries: Entries, say: Say) => Promise<void> | void;
}

export function Form({ submit, children, ...rest }: FormProps): JSX.Element {
  const [faults, setFaults] = useState<Faults>({});
  const action = useAction();

  const send = async (entries: Entries, say: Say): Promise<void> => {
    setFaults({});
    try {
      await submit(entries, say);
    } catch (thrown) {
      entries.adopt(toProblem(thrown));
      if (Object.keys(entries.faults).length === 0) throw thrown;
      setFaults(entries.faults);
      focusFirstFault(entries);
    }
  };
  return (
    <form
      class={rest.class ?? "stack"}
      noValidate
      onSubmit={(event) => {
        const entries = new Entries(event.currentTarget, event.submitter);

        event.preventDefault();
        void action.run((say) => send(entries, say));
      }}
    >
      <FormFaults.Provider value={faults}>{children}</FormFaults.Provider>
      <ActionState of={action} />
    </form>
  );
}

interface FieldProps {
  name: string;
  label: string;
  help?: ComponentChildren;
  initial?: string;
  placeholder?: string;
  kind?: "amount" | "code" | "file" | "password" | "search";
  /** Makes it a text area. */
  lines?: number;
  /** Makes it a menu. */
  options?: [value: string, label: string][];
}

export function Field({ name, label, help, initial, placeholder, kind, lines, options }: FieldProps): JSX.Element {
  const fault = useContext(FormFaults)[name];
  const id = useId();
  const common = { id, name, "aria-invalid": fault !== undefined, "aria-describedby": `${id}-notes` };
  const typed = { ...common, defaultValue: initial, placeholder, class: kind, spellcheck: kind === undefined };

  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...common}>
          {options.map(([value, text]) => (
            <option key={value} value={value} selected={value === initial ? true : undefined}>
              {text}
            </option>
          ))}
        </select>
      ) : lines ? (
        <textarea {...typed} rows={lines} />
      ) : kind === "file" ? (
        <input {...common} type="file" />
      ) : kind === "password" ? (
        <input {...common} type="password" autocomplete="off" />
      ) : (
        <input {...typed} type="text" inputMode={kind === "amount" ? "decimal" : "text"} autocomplete="off" />
      )}
      <div id={`${id}-notes`}>
        {fault && (
          <p class="fault" role="alert">
            {sentence(fault)}
          </p>
        )}
        {help && <p class="help">{help}</p>}
      </div>
    </div>
  );
}

/** A button that types into its form. */
export function FillButton({ values, children }: Parent & { values: Record<string, string | File> }): JSX.Element {
  const fill = (form: HTMLFormElement | null): void => {
    for (const [name, value] of Object.entries(values)) {
      const field = form?.querySelector<HTMLInputElement>(`[name="${name}"]`);

      if (field && typeof value === "string") field.value = value;
      if (field && value instanceof File) {
        const transfer = new DataTransfer();
        transfer.items.add(value);
        field.files = transfer.files;
      }
    }
  };
  return (
    <button type="button" class="button" onClick={(event) => fill(event.currentTarget.form)}>
      {children}
    </button>
  );
}
