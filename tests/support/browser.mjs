// Drives Chromium. With TEST_SCREENSHOTS set to a folder, each view that is inspected is also saved there.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { createWalletClient, http, toHex } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";

/** It shows as text, or else it leaves a trace that `inspect` finds. */
export const MARKUP = `<img src=x id=injected onerror="window.injected=1"><script>window.injected=1</script>`;

const PATIENCE_MS = 60_000;
const [WIDE, NARROW] = [
  { width: 1280, height: 800 },
  { width: 360, height: 740 },
];

function findChromium() {
  const found = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  return process.env.TEST_CHROMIUM ?? found.find(existsSync) ?? assert.fail("install chromium, or set TEST_CHROMIUM");
}

/** No name resolves, so that neither it nor a page can reach past this machine. */
export const startBrowser = () =>
  chromium.launch({
    executablePath: findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });

async function checkLook(page, name, viewport, colorScheme) {
  await page.setViewportSize(viewport);
  await page.emulateMedia({ colorScheme });
  if (process.env.TEST_SCREENSHOTS)
    await page.screenshot({
      path: join(process.env.TEST_SCREENSHOTS, `${name}-${viewport.width}.png`),
      fullPage: true,
      caret: "initial",
    });

  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}: ${id}: ${html}`)),
    [],
  );
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width, `${name} is too wide`);
}

/** A tab in a profile of its own, until the test `t` ends. An error in its console fails the test, unless it is `allowed`. */
export async function openTab(t, browser, { allowed, prepare } = {}) {
  const context = await browser.newContext({ viewport: WIDE, locale: "en-GB" });
  const page = await context.newPage();
  const errors = [];

  page.setDefaultTimeout(PATIENCE_MS);
  page.on(
    "console",
    (message) => message.type() === "error" && errors.push(`${message.text()} ${message.location().url}`),
  );
  page.on("pageerror", (error) => errors.push(error.stack));
  t.after(async () => {
    await page.unrouteAll({ behavior: "ignoreErrors" });
    await context.close();
    assert.deepEqual(
      errors.filter((error) => !allowed?.test(error)),
      [],
    );
  });
  await prepare?.(page);

  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const tab = {
    page,
    button,
    card: (name) =>
      page.locator("section.card").filter({ has: page.getByRole("heading", { name, exact: true, level: 2 }) }),
    press: (name, within) => button(name, within).click(),
    see: (text, within = page) => within.getByText(text).first().waitFor(),
    async fill(values) {
      for (const [label, value] of Object.entries(values)) await page.getByLabel(label, { exact: true }).fill(value);
    },
    /** Presses the button, and then the one in the dialog that it opens. */
    async confirm(name, within) {
      await tab.press(name, within);
      await tab.press(name, page.getByRole("dialog"));
    },
    /** Waits until that field is marked as wrong, and is described by such a text. */
    async seeFault(label, text) {
      const field = page.getByLabel(label, { exact: true }).and(page.locator("[aria-invalid=true]"));
      await tab.see(text, page.locator(`[id="${await field.getAttribute("aria-describedby")}"]`));
    },
    /** Waits until the fact or figure of that name reads so. */
    seeFact: (name, text, within = page) =>
      within
        .locator(`dt:text-is("${name}") + dd`)
        .filter({ hasText: new RegExp(`^${text}`) })
        .waitFor(),
    /** Holds the view to axe and to the window's width: narrow and dark, and then wide and light. */
    async inspect(name) {
      await page.getByText("Loading…").first().waitFor({ state: "detached" });
      if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
      await checkLook(page, name, NARROW, "dark");
      await checkLook(page, name, WIDE, "light");
      assert.equal(await page.evaluate(() => "injected" in window), false);
    },
  };
  return tab;
}

/** Gives a function that opens a tab at one of that node's views. */
export const visitor = (browser, home) => async (t, path, options) => {
  const tab = await openTab(t, browser, options);

  await tab.page.goto(`${home}/#${path}`);
  return tab;
};

function announce() {
  const listeners = new Map();
  const provider = {
    on: (event, listener) => listeners.set(event, listener),
    async request(call) {
      const { result, error } = await window.askExtension(call);

      if (error) throw Object.assign(new Error(error.message), error);
      if (call.method === "wallet_switchEthereumChain") listeners.get("chainChanged")?.();
      return result;
    },
  };
  const detail = { info: { uuid: "1", name: "Test extension", icon: "", rdns: "test.extension" }, provider };

  addEventListener("eip6963:requestProvider", () =>
    dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail })),
  );
}

/**
 * A stand-in for a wallet extension, written from EIP-1193, EIP-3326 and EIP-6963, with a key that viem holds outside
 * the page. `prepare` puts it in a page. Set `refuses`, `chainId` or `before`, a hook on each call, to have it misbehave; `signed` has its typed data.
 */
export function extensionOn(dev) {
  const account = privateKeyToAccount(generatePrivateKey());
  const client = createWalletClient({ account, transport: http(dev.info.rpc_url) });
  const extension = { address: account.address, chainId: dev.info.chain_id, refuses: false, signed: [] };
  let isConnected = false;

  const methods = {
    eth_accounts: () => (isConnected ? [account.address.toLowerCase()] : []),
    eth_requestAccounts() {
      isConnected = true;
      return methods.eth_accounts();
    },
    eth_chainId: () => toHex(extension.chainId),
    wallet_switchEthereumChain([{ chainId }]) {
      extension.chainId = Number(chainId);
      return null;
    },
    eth_signTypedData_v4([, text]) {
      extension.signed.push(JSON.parse(text));
      return account.signTypedData(JSON.parse(text));
    },
    eth_sendTransaction: ([{ to, data }]) => client.sendTransaction({ to, data }),
  };
  async function answer({ method, params }) {
    if (extension.refuses && /sign|send/.test(method))
      return { error: { code: 4001, message: "User rejected the request." } };
    try {
      await extension.before?.(method);
      return { result: await (methods[method] ? methods[method](params) : client.request({ method, params })) };
    } catch (error) {
      return { error: { code: -32603, message: error.shortMessage ?? error.message } };
    }
  }
  extension.prepare = async (page) => {
    await page.exposeFunction("askExtension", answer);
    await page.addInitScript(announce);
  };
  extension.connect = async (tab) => {
    await tab.press("Connect wallet");
    await tab.press("Test extension");
    await tab.page.getByRole("button", { name: `Wallet: ${account.address.slice(0, 8)}` }).waitFor();
  };
  return extension;
}
