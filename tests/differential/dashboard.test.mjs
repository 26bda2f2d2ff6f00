// The dashboard reads what people type by itself, and must read it as the C does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { build } from "esbuild";
import { probe } from "./probe.mjs";
import { Random } from "./random.mjs";

const { outputFiles } = await build({
  entryPoints: ["web/shared/amount.ts"],
  bundle: true,
  format: "esm",
  write: false,
});
const { formatAmount, parseAmount } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

const PIECES = ["0", "1", "25", "500", "000", "0000001", "9".repeat(20), ".", ".", ",", ",", ",500"];
const BEFORE = ["", "", "", "", " ", "$", "$ ", "-", "−", "+", "\u00a0", "USDC "];
const AFTER = ["", "", "", "", "\n", " USDC", "usdc", " ETH", "e3", " 000", "\u00a0USDC", "%"];

test("the dashboard takes and refuses the same amounts as the command line", () => {
  const random = new Random("typed amounts");
  const requests = random.list(8000, () => ({
    amount:
      random.pick(BEFORE) + random.list(random.integer(0, 4), () => random.pick(PIECES)).join("") + random.pick(AFTER),
    decimals: random.pick([0, 2, 6, 18]),
  }));
  const replies = probe("amount", requests);

  for (const [index, { amount, decimals }] of requests.entries()) {
    const { detail, hint, ...expected } = replies[index];
    const asset = { symbol: "USDC", decimals };
    let actual;

    try {
      const units = parseAmount(amount, asset);
      actual = { units: String(units), text: formatAmount(units, asset) };
    } catch ({ code }) {
      actual = { error: code };
    }
    assert.deepEqual(actual, expected, `${JSON.stringify(amount)} with ${decimals} decimals`);
  }
  assert.ok(replies.filter(({ error }) => !error).length > 500);
});
