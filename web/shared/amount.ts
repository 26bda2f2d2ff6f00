// Amounts are read by the rules of src/codec/amount.h, and are never floats.
import { Problem } from "./problem.ts";

export interface Asset {
  symbol: string;
  decimals: number;
}

function refuse(reason: string): never {
  throw new Problem("BAD_AMOUNT", reason);
}

/** A comma marks thousands in some countries and decimals in others, so it is read only where it can mean one. */
function split(numeral: string): [whole: string, fraction: string] {
  const [, whole, fraction] = /^([\d,]*)(?:\.(\d*))?$/.exec(numeral) ?? [];
  if (whole === undefined) refuse("only digits may follow the decimal point");

  const [, before, after] = (fraction === undefined && /^(\d+),(\d+)$/.exec(whole)) || [];
  if (before !== undefined && after !== undefined) {
    if (after.length === 3 && /[1-9]/.test(before))
      refuse("its comma could mark thousands or decimals; leave it out, or use a point");
    return [before, after];
  }
  if (whole.includes(",") && !/^[1-9]\d{0,2}(,\d{3})+$/.test(whole))
    refuse("its commas do not mark groups of three digits");
  return [whole.replaceAll(",", ""), fraction ?? ""];
}

/** From token units as people write them, to base units. */
export function parseAmount(text: string, { symbol, decimals }: Asset): bigint {
  const [, dollar, rest = ""] = /^(\$)?\s*(.*)$/s.exec(text.trim()) ?? [];
  const [, numeral, unit = ""] = /^(\.?\d[\d.,]*)\s*(.*)$/s.exec(rest) ?? [];

  if (dollar && !/usd/i.test(symbol)) refuse(`it is in dollars, but the token is ${symbol}`);
  if (/^[-−]/.test(rest)) refuse("it cannot be negative");
  if (numeral === undefined) refuse("write a number, such as 5 or 0.02");
  if (unit !== "" && unit.toLowerCase() !== symbol.toLowerCase()) refuse(`only ${symbol} may follow the number`);

  const [whole, fraction] = split(numeral);
  if (/[1-9]/.test(fraction.slice(decimals))) refuse(`it has more decimals than the ${decimals} of ${symbol}`);
  const units = BigInt(whole + fraction.slice(0, decimals).padEnd(decimals, "0"));
  if (units >= 1n << 128n) refuse("it is too large");
  return units;
}

/** As the services write an amount: "5", "0.02". */
export function formatAmount(units: bigint, { decimals }: Asset): string {
  const digits = units.toString().padStart(decimals + 1, "0");
  const fraction = digits.slice(digits.length - decimals).replace(/0+$/, "");
  return digits.slice(0, digits.length - decimals) + (fraction === "" ? "" : `.${fraction}`);
}

/** The same for reading: "1,250.00", "0.000125". It never rounds. */
export function showAmount(amount: string): string {
  const [whole = "0", fraction = ""] = amount.split(".");
  return `${whole.replace(/\B(?=(\d{3})+$)/g, ",")}.${fraction.padEnd(2, "0")}`;
}
