// Buttons that do something which takes time and can fail.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { refresh } from "../live.ts";
import { type Problem, toProblem } from "../problem.ts";
import type { Parent } from "./bits.tsx";
import { Busy, ProblemNote } from "./states.tsx";

/** Tells the user what is being waited for. */
export type Say = (progress: string) => void;
export type Work = (say: Say) => Promise<unknown>;

export interface Action {
  /** Resolves to whether it succeeded. While one runs, another does not start. */
  run: (work: Work) => Promise<boolean>;
  progress?: string;
  problem?: Problem;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({});
  const isRunning = useRef(false);

  const run = async (work: Work): Promise<boolean> => {
    if (isRunning.current) return false;
    isRunning.current = true;
    setState({ progress: "Working…" });
    try {
      await work((progress) => setState({ progress }));
      setState({});
      return true;
    } catch (thrown) {
      setState({ problem: toProblem(thrown) });
      return false;
    } finally {
      isRunning.current = false;
      refresh();
    }
  };
  return { run, ...state };
}

export function ActionState({ of }: { of: Action }): JSX.Element {
  return of.progress ? <Busy>{of.progress}</Busy> : <ProblemNote problem={of.problem} />;
}

export type Look = "primary" | "danger";

export function ActionButton({
  of,
  work,
  look,
  children,
}: Parent & { of: Action; work: Work; look?: Look }): JSX.Element {
  return (
    <button type="button" class={`button ${look ?? ""}`} aria-disabled={!!of.progress} onClick={() => of.run(work)}>
      {children}
    </button>
  );
}

export function Dialog({ title, onClose, children }: Parent & { title: string; onClose: () => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();

  useEffect(() => {
    const opener = document.activeElement;

    dialog.current?.showModal();
    return () => {
      // Not until the dialog has gone, since the rest of the page is inert behind it.
      if (opener instanceof HTMLElement) queueMicrotask(() => opener.focus());
    };
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

interface ConfirmProps {
  label: string;
  question: string;
  look?: Look;
  work: Work;
  /** What will happen. */
  children: ComponentChildren;
}

function Confirmation({
  label,
  question,
  look,
  work,
  children,
  onClose,
}: ConfirmProps & { onClose: () => void }): JSX.Element {
  const action = useAction();
  const confirm = async (say: Say): Promise<void> => {
    await work(say);
    onClose();
  };

  return (
    <Dialog title={question} onClose={onClose}>
      {children}
      <ActionState of={action} />
      <div class="buttons end">
        <button type="button" class="button" onClick={onClose} autofocus>
          Go back
        </button>
        <ActionButton of={action} work={confirm} look={look ?? "primary"}>
          {label}
        </ActionButton>
      </div>
    </Dialog>
  );
}

/** For what cannot be undone. */
export function ConfirmButton(props: ConfirmProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);

  return (
    <>
      <button type="button" class={`button ${props.look ?? ""}`} onClick={() => setOpen(true)}>
        {props.label}
      </button>
      {isOpen && <Confirmation {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
