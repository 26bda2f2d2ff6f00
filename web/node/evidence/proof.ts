// Checks a kernel's receipts and checkpoints, as src/evidence/receipt.h and src/crypto/checkpoint.h describe them.
import { ed25519 } from "@noble/curves/ed25519";
import { sha256 } from "@noble/hashes/sha2";
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils";
import canonicalize from "canonicalize";
import { isRecord } from "../../shared/problem.ts";
import type { LogEntry } from "../api.ts";

export interface Receipt {
  entry: LogEntry;
  index: number;
  inclusion: string[];
  checkpoint: string;
}

export interface TreeHead {
  size: number;
  /** In base64. */
  root: string;
}

const KEY_ID_BYTES = 4;

function fromBase64(text: string): Uint8Array {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

/** Undefined for a text that does not have a receipt's shape. */
export function readReceipt(text: string): Receipt | undefined {
  try {
    const json = JSON.parse(text);
    return isRecord(json.entry) && Array.isArray(json.inclusion) && typeof json.checkpoint === "string"
      ? json
      : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined unless that key signed it. A key is NAME+ID+BASE64, of a type byte and the public key. */
export function verifyCheckpoint(note: string, key: string): TreeHead | undefined {
  try {
    const [, name, typedKey = ""] = /^([^+]+)\+[^+]+\+(.+)$/.exec(key) ?? [];
    const body = note.slice(0, note.indexOf("\n\n") + 1);
    const [origin, size, root = ""] = body.split("\n");
    const isSignature = (line: string): boolean => {
      const [, signer, signature = ""] = line.split(" ");
      return (
        signer === name &&
        ed25519.verify(fromBase64(signature).slice(KEY_ID_BYTES), utf8ToBytes(body), fromBase64(typedKey).slice(1))
      );
    };

    return origin === name && note.slice(body.length).split("\n").some(isSignature)
      ? { size: Number(size), root }
      : undefined;
  } catch {
    return undefined;
  }
}

/** RFC 9162, section 2.1.3.2. Undefined if the path does not fit that place in a tree of that size. */
function rootOf({ entry, index, inclusion }: Receipt, size: number): Uint8Array | undefined {
  let [place, last] = [BigInt(index), BigInt(size) - 1n];
  let hash = sha256(concatBytes(Uint8Array.of(0), utf8ToBytes(canonicalize(entry) ?? "")));

  if (place < 0n || place > last) return undefined;
  for (const sibling of inclusion.map(fromBase64)) {
    const isRight = place % 2n === 1n || place === last;

    if (last === 0n || sibling.length !== hash.length) return undefined;
    hash = sha256(concatBytes(Uint8Array.of(1), ...(isRight ? [sibling, hash] : [hash, sibling])));
    while (isRight && place % 2n === 0n && place > 0n) [place, last] = [place / 2n, last / 2n];
    [place, last] = [place / 2n, last / 2n];
  }
  return last === 0n ? hash : undefined;
}

export function verifyReceipt(receipt: Receipt, key: string): boolean {
  try {
    const head = verifyCheckpoint(receipt.checkpoint, key);
    const root = head && rootOf(receipt, head.size);

    return root !== undefined && btoa(String.fromCharCode(...root)) === head?.root;
  } catch {
    return false;
  }
}
