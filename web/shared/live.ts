// Keeps what a view shows up to date. A view always reads its whole state again, so it has nothing to replay after a
// lost connection.
import { useEffect, useRef, useState } from "preact/hooks";
import { type Problem, toProblem } from "./problem.ts";
import { Store } from "./store.ts";

const USUAL_INTERVAL_MS = 4000;
const RETRY_MS = 2000;
/** A view rests this long between reads, or as long as the last took, however fast the news comes. */
const REST_MS_MIN = 400;

export interface Live<T> {
  /** The last that was read, which stays while later reads fail. */
  data?: T;
  problem?: Problem;
}

const news = new Store(0);

/** Has every view read its state again. */
export function refresh(): void {
  news.set(news.get() + 1);
}

addEventListener("online", refresh);
document.addEventListener("visibilitychange", refresh);

function follow<T>(load: () => Promise<T>, intervalMs: number, show: (live: Live<T>) => void): () => void {
  let data: T | undefined;
  let timer: number | undefined;
  let isOver = false;
  let isReading = false;
  let restedAt = 0;

  const readIn = (delayMs: number): void => {
    clearTimeout(timer);
    if (!isOver && delayMs !== Number.POSITIVE_INFINITY) timer = setTimeout(read, delayMs);
  };
  const read = async (): Promise<void> => {
    if (document.hidden && restedAt > 0) return;
    const [startedAt, newsSeen] = [performance.now(), news.get()];
    let problem: Problem | undefined;

    isReading = true;
    try {
      data = await load();
    } catch (thrown) {
      problem = toProblem(thrown);
    }
    isReading = false;
    if (isOver) return;
    show({ data, problem });
    isOver = !problem && intervalMs === Number.POSITIVE_INFINITY;

    const restMs = Math.max(REST_MS_MIN, performance.now() - startedAt);
    restedAt = performance.now() + restMs;
    readIn(Math.max(restMs, news.get() !== newsSeen ? 0 : problem ? RETRY_MS : intervalMs));
  };
  const stopListening = news.listen(() => {
    if (!isReading) readIn(restedAt - performance.now());
  });

  void read();
  return () => {
    isOver = true;
    clearTimeout(timer);
    stopListening();
  };
}

/** `key` names what `load` reads, and with another it starts afresh. */
export function useLive<T>(key: string, load: () => Promise<T>, intervalMs: number = USUAL_INTERVAL_MS): Live<T> {
  const [shown, setShown] = useState<{ key: string; live: Live<T> }>();
  const latestLoad = useRef(load);

  latestLoad.current = load;
  useEffect(
    () =>
      follow(
        () => latestLoad.current(),
        intervalMs,
        (live) => setShown({ key, live }),
      ),
    [key, intervalMs],
  );
  return shown?.key === key ? shown.live : {};
}

/** For what never changes. It is tried until it succeeds. */
export function useOnce<T>(key: string, load: () => Promise<T>): Live<T> {
  return useLive(key, load, Number.POSITIVE_INFINITY);
}

export function pause(ms: number): Promise<void> {
  return new Promise((done) => setTimeout(done, ms));
}
