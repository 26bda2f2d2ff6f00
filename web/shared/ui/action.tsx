// Buttons that do something which takes time and can fail.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { refresh } from "../live.ts";
import { announceProblem } from "../notices.ts";
import { type Problem, toProblem } from "../problem.ts";
import type { Parent } from "./bits.tsx";
import { Busy, ProblemNote } from "./states.tsx";

/** Tells the user what is being waited for. */
export type Say = (progress: string) => void;
export type Work = (say: Say) => Promise<unknown>;

export interface Action {
  /** While one runs, another does not start. */
  run: (work: Work) => Promise<void>;
  progress?: string;
  problem?: Problem;
}

/** A button often goes once it has done its work, and the keyboard's place would go with it. */
function keepFocus(): void {
  if (document.activeElement === document.body) document.querySelector("main")?.focus({ preventScroll: true });
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({});
  const isRunning = useRef(false);
  const life = useRef({ hasRun: false, isGone: false }).current;

  useEffect(
    () => () => {
      life.isGone = true;
      if (life.hasRun) setTimeout(keepFocus);
    },
    [life],
  );

  const run = async (work: Work): Promise<void> => {
    if (isRunning.current) return;
    isRunning.current = true;
    life.hasRun = true;
    setState({ progress: "Working…" });
    try {
      await work((progress) => setState({ progress }));
      setState({});
    } catch (thrown) {
      if (life.isGone) announceProblem(toProblem(thrown));
      else setState({ problem: toProblem(thrown) });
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

/** For what cannot be undone. Work that has begun goes on if the dialog is closed, and is there when it is opened. */
export function ConfirmButton({ label, question, look, work, children }: ConfirmProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const action = useAction();
  const close = (): void => setOpen(false);

  return (
    <>
      <button type="button" class={`button ${look ?? ""}`} onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen ? (
        <Dialog title={question} onClose={close}>
          {children}
          <ActionState of={action} />
          <div class="buttons end">
            <button type="button" class="button" onClick={close} autofocus>
              {action.progress ? "Hide" : "Go back"}
            </button>
            <ActionButton of={action} work={(say) => work(say).then(close)} look={look ?? "primary"}>
              {label}
            </ActionButton>
          </div>
        </Dialog>
      ) : (
        <ActionState of={action} />
      )}
    </>
  );
}
