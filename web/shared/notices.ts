// Word of something that has ended after the user left the view, or the button, that began it.
import { type Problem, sentence } from "./problem.ts";
import { Store } from "./store.ts";

export type Notice = { text: string; href?: string } | { problem: Problem };

export const notices = new Store<Notice[]>([]);

export function announce(text: string, href?: string): void {
  notices.set([...notices.get(), { text: sentence(text), href }]);
}

export function announceProblem(problem: Problem): void {
  notices.set([...notices.get(), { problem }]);
}

export function dismiss(notice: Notice): void {
  notices.set(notices.get().filter((other) => other !== notice));
}

/** Good news that leads nowhere has been read by the time that the user moves on. */
export function dismissSeen(): void {
  notices.set(notices.get().filter((notice) => "problem" in notice || notice.href !== undefined));
}
