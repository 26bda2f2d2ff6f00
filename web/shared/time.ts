import { useEffect, useState } from "preact/hooks";
import { Problem } from "./problem.ts";

const UNITS_S = { d: 86_400, h: 3600, m: 60, s: 1 };

export function secondsOf(time: string): number {
  return Date.parse(time) / 1000;
}

/** "90s", "15m", "1h30m", "7d". */
export function parseDuration(text: string): number {
  const parts = /^(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/i.exec(
    text.trim().replace(/(?<!\d)\s+|\s+(?!\d)/g, ""),
  );

  if (!parts?.[0]) throw new Problem("BAD_DURATION", "write a duration, such as 90s, 15m, 2h or 7d");
  return Object.values(UNITS_S).reduce((total, unit, index) => total + unit * Number(parts[index + 1] ?? 0), 0);
}

/** In its two largest units: "2h 5m". */
export function showDuration(seconds: number): string {
  let rest = Math.max(0, Math.floor(seconds));
  const counts = Object.entries(UNITS_S).map(([name, unit]) => {
    const count = Math.floor(rest / unit);
    rest -= count * unit;
    return { name, count };
  });
  const first = counts.findIndex(({ count }) => count > 0);
  const shown = first < 0 ? [] : counts.slice(first, first + 2).filter(({ count }) => count > 0);

  return shown.map(({ name, count }) => `${count}${name}`).join(" ") || "0s";
}

/** This machine's time in seconds, which draws the component again as it passes. */
export function useClock(): number {
  const [, setTick] = useState(0);

  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now() / 1000;
}
