import { type Address, getAddress } from "viem";
import { Problem } from "./problem.ts";

/** The most that a node takes in a list of accounts. */
export const PAYERS_MAX = 64;

/** It may be all in lower case or all in upper; mixed case must pass its checksum. */
export function parseAddress(text: string): Address {
  const [, digits] = /^0x([0-9a-f]{40})$/i.exec(text.trim()) ?? [];
  if (digits === undefined) throw new Problem("BAD_ADDRESS", "an address is 0x and 40 hexadecimal digits");

  const address = getAddress(`0x${digits.toLowerCase()}`);
  if (/[a-f]/.test(digits) && /[A-F]/.test(digits) && address !== `0x${digits}`)
    throw new Problem("BAD_ADDRESS", "its capital letters fail the checksum, so it has a typing mistake");
  return address;
}

/** With commas, semicolons or white space between them. */
export function parseAddresses(text: string): Address[] {
  const words = text.split(/[\s,;]+/).filter((word) => word !== "");

  return words.map((word, index) => {
    try {
      return parseAddress(word);
    } catch (problem) {
      if (words.length === 1 || !(problem instanceof Problem)) throw problem;
      throw new Problem(problem.code, `address ${index + 1}: ${problem.message}`);
    }
  });
}
