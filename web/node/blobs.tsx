// Files from the node, each checked here against the hash that the chain has for it.
import { keccak_256 } from "@noble/hashes/sha3";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { bytesToHex, type Hex as HexText } from "viem";
import { request } from "../shared/http.ts";
import { useOnce } from "../shared/live.ts";
import { Problem } from "../shared/problem.ts";
import { Badge, Hex } from "../shared/ui/bits.tsx";
import { Markdown } from "../shared/ui/markdown.tsx";
import { Loaded, ProblemNote } from "../shared/ui/states.tsx";

/** A larger one is fetched only when the user asks. */
const UNASKED_BYTES_MAX = 4 << 20;
const SHOWN_BYTES_MAX = 256 << 10;

export interface Fetched {
  sizeBytes: number;
  /** Left out if it was too large to fetch. */
  blob?: Blob;
  /** Also left out if it is not text, or is too long to show. */
  text?: string;
}

export async function textOf(blob: Blob): Promise<string | undefined> {
  if (blob.size > SHOWN_BYTES_MAX) return undefined;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await blob.arrayBuffer());
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

export async function hashOf(blob: Blob): Promise<HexText> {
  const hasher = keccak_256.create();

  // A piece at a time, so that the page stays alive.
  for (let at = 0; at < blob.size; at += 1 << 20)
    hasher.update(new Uint8Array(await blob.slice(at, at + (1 << 20)).arrayBuffer()));
  return bytesToHex(hasher.digest());
}

/** Resolves to null if the bytes are not those of the hash. */
export async function fetchBlob(hash: HexText, bytesMax: number = UNASKED_BYTES_MAX): Promise<Fetched | null> {
  const reply = await request(`/blobs/${hash}`);
  const sizeBytes = Number(reply.headers.get("Content-Length"));

  if (sizeBytes > bytesMax) {
    await reply.body?.cancel();
    return { sizeBytes };
  }
  const blob = await reply.blob();
  return (await hashOf(blob)) === hash ? { sizeBytes: blob.size, blob, text: await textOf(blob) } : null;
}

export const FORGED = new Problem(
  "HASH_MISMATCH",
  "what the node sent does not match the hash on the chain, so it is not shown",
  "do not rely on this node; try another",
);

export function showSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} bytes`;
  return bytes < 1 << 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

/** With a type that no browser will run. */
export function save(blob: Blob, name: string): void {
  const url = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));

  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** Markdown hides some of what was written, so the text as it is can be had too. */
export function Written({ text }: { text: string }): JSX.Element {
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long text scrolls, which the keyboard must be able to do */}
      <div class="quoted scrolls" tabIndex={0}>
        <Markdown text={text} />
      </div>
      <details>
        <summary>Show the exact text</summary>
        <pre class="foreign">{text}</pre>
      </details>
    </>
  );
}

export function CheckedFile({
  hash,
  name,
  showsText,
}: {
  hash: HexText;
  name: string;
  showsText: boolean;
}): JSX.Element {
  const [bytesMax, setBytesMax] = useState(UNASKED_BYTES_MAX);
  const live = useOnce(`${hash} ${bytesMax}`, () => fetchBlob(hash, bytesMax));

  if (live.data === null) return <ProblemNote problem={FORGED} />;
  return (
    <Loaded live={{ ...live, data: live.data }}>
      {({ sizeBytes, blob, text }) => (
        <>
          <div class="title">
            <div class="buttons">
              {blob ? (
                <Badge tone="good">Hash checked in this browser</Badge>
              ) : (
                <Badge tone="plain">Not checked yet</Badge>
              )}
              <Hex of={hash} /> <small>{showSize(sizeBytes)}</small>
            </div>
            <button type="button" class="button" onClick={() => (blob ? save(blob, name) : setBytesMax(sizeBytes))}>
              {blob ? "Download" : "Fetch and check"}
            </button>
          </div>
          {showsText && text && <Written text={text} />}
        </>
      )}
    </Loaded>
  );
}
