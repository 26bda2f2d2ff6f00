// A form's fields. Each shows its own problem, and starts from the form's draft.
import type { ComponentChildren, JSX } from "preact";
import { useContext, useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Typed } from "../draft.ts";
import { sentence } from "../problem.ts";
import type { Parent } from "./bits.tsx";
import { FormState } from "./form.tsx";

function put(within: Element | null, name: string, value: Typed): void {
  const field = within?.querySelector<HTMLInputElement>(`[name="${name}"]`);

  if (!field) return;
  if (typeof value === "string") {
    field.value = value;
  } else {
    const transfer = new DataTransfer();
    transfer.items.add(value);
    field.files = transfer.files;
  }
  field.dispatchEvent(new Event("input", { bubbles: true }));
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
  const { faults, draft } = useContext(FormState);
  const [id, whole, fault] = [useId(), useRef<HTMLDivElement>(null), faults[name]];
  const common = { id, name, "aria-invalid": fault !== undefined, "aria-describedby": `${id}-notes` };
  const typed = { ...common, defaultValue: initial, placeholder, class: kind, spellcheck: kind === undefined };

  useLayoutEffect(() => {
    const drafted = draft?.values[name];
    if (drafted !== undefined) put(whole.current, name, drafted);
  }, [draft, name]);
  return (
    <div class="field" ref={whole}>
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
export function FillButton({ values, children }: Parent & { values: Record<string, Typed> }): JSX.Element {
  const fill = (form: HTMLFormElement | null): void => {
    for (const [name, value] of Object.entries(values)) put(form, name, value);
  };
  return (
    <button type="button" class="button" onClick={(event) => fill(event.currentTarget.form)}>
      {children}
    </button>
  );
}
