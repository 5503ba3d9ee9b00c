// A headless browser for the tests in this folder: Chromium, or the Firefox that BEAM_TEST_FIREFOX
// names. Each line on stdin names a command and its arguments, and gets one line on stdout:
// `{value}` or `{error}`.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

import { launchFirefox, recordBodies } from "./firefox.mjs";

/** Only a failing test waits this long. */
const PATIENCE = 90_000;

/** @type {typeof import("playwright-core")} */
const playwright = createRequire(`${process.env.BEAM_TEST_NODE_MODULES}/`)("playwright-core");

const firefoxPath = process.env.BEAM_TEST_FIREFOX;
const firefox = firefoxPath ? await launchFirefox(playwright, firefoxPath) : null;
const browser = firefox?.browser ?? (await launchChromium());
const context = await browser.newContext({ locale: "en-GB" });
context.setDefaultTimeout(PATIENCE);
const page = await context.newPage();

/** @type {string[]} What a visitor would find in the browser's console, policy violations included. */
const problems = [];
page.on("pageerror", (error) => problems.push(String(error)));
page.on("console", (message) => {
  // A refusal by the API is logged too, but is no fault of the page. A missing file is: see below.
  const isRefusal = message.text().includes("the server responded with a status of");
  if (["error", "warning"].includes(message.type()) && !isRefusal) problems.push(message.text());
});
page.on("response", (response) => {
  const isFile = response.request().resourceType() !== "fetch";
  if (isFile && response.status() >= 400)
    problems.push(`${response.status()} for ${response.url()}`);
});

/** @type {import("playwright-core").Request[]} */
const requests = [];
page.on("request", (request) => requests.push(request));
const bodies = firefox ? await recordBodies(page) : [];

/** @param {import("playwright-core").Request} request */
const describe = (request) =>
  [request.method(), request.url(), JSON.stringify(request.headers()), request.postData()].join(
    " ",
  );

/** An open dialog hides the rest of the page from a visitor, and so from the tests. */
async function scope() {
  const dialog = page.locator("dialog[open]");
  return (await dialog.count()) > 0 ? dialog : page.locator("body");
}

/** @param {string} text */
const showing = (text) => page.getByText(text).filter({ visible: true }).first();

/** @param {string} label */
const control = async (label) => (await scope()).getByLabel(label, { exact: true });

/** @param {string} name */
async function buttonsAndLinks(name) {
  const [within, named] = [await scope(), { name, exact: true }];
  return within.getByRole("button", named).or(within.getByRole("link", named));
}

/** @type {Record<string, (...parameters: string[]) => Promise<unknown>>} */
const commands = {
  async open(url) {
    await page.goto(url);
  },
  async reload() {
    await page.reload();
  },
  click: async (name) => (await buttonsAndLinks(name)).last().click(),
  async doubleClick(name, between) {
    await (await buttonsAndLinks(name)).first().click();
    await showing(between).waitFor({ state: "hidden" });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  },
  async download(name) {
    if (firefox) return commands.click(name).then(() => firefox.takeSavedFile(PATIENCE));
    const [download] = await Promise.all([page.waitForEvent("download"), commands.click(name)]);
    return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
  },
  fill: async (label, text) => (await control(label)).fill(text),
  choose: async (label, value) => (await control(label)).selectOption(value),
  check: async (label) => (await control(label)).check(),
  chooseFile: async (label, path) => (await control(label)).setInputFiles(path),
  value: async (label) => (await control(label)).inputValue(),
  press: (key) => page.keyboard.press(key),
  type: (text) => page.keyboard.type(text),
  resize: (width) => page.setViewportSize({ width: Number(width), height: 800 }),
  sees: (text) => showing(text).waitFor(),
  misses: (text) => showing(text).waitFor({ state: "hidden" }),
  heading: (name) => page.getByRole("heading", { name, exact: true }).first().waitFor(),
  evaluate: (script) => page.evaluate(script),
  cookies: () => context.cookies(),
  requests: async () => [...requests.map(describe), ...bodies],
  loseReply: (path) => page.evaluate(loseNextReply, path),
  async stall(pattern) {
    await page.route(pattern, () => {});
  },
  async cutOff(pattern) {
    await page.route(pattern, (route) => route.abort());
  },
  mendNetwork: () => page.unrouteAll(),
  problems: async () => problems.splice(0),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...parameters] = JSON.parse(line);
  const reply = await commands[name](...parameters).then(
    (value) => ({ value: value ?? null }),
    async (error) => ({
      error: [error, ...problems, "The page shows:", await page.innerText("body")].join("\n"),
    }),
  );
  console.log(JSON.stringify(reply));
}
await browser.close();

/**
 * Runs in the page, since a request that is intercepted in Firefox has no body to pass on.
 * @param {string} path
 */
function loseNextReply(path) {
  const { fetch } = globalThis;
  globalThis.fetch = async (url, options) => {
    const response = await fetch(url, options);
    if (url !== path) return response;
    globalThis.fetch = fetch;
    throw new TypeError("the reply was lost");
  };
}

function launchChromium() {
  const args = ["--disable-gpu", "--disable-quic"];
  return playwright.chromium.launch({ executablePath: findChromium(), args });
}

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env.BEAM_TEST_CHROMIUM ||
    folders.map((folder) => join(folder, "chromium")).find(existsSync);
  if (!found)
    throw new Error("there is no chromium on PATH: run scripts/test, or set BEAM_TEST_CHROMIUM");
  return found;
}
