// Runs the driver in an ordinary Firefox. Playwright's own `firefox` needs a patched build, so this
// speaks WebDriver BiDi, over which it reports neither downloads nor the bodies of requests.

import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

/**
 * @param {typeof import("playwright-core")} playwright
 * @param {string} executablePath
 */
export async function launchFirefox(playwright, executablePath) {
  const downloads = mkdtempSync(join(tmpdir(), "beam-downloads-"));
  process.on("exit", () => rmSync(downloads, { recursive: true }));
  const firefoxUserPrefs = {
    "browser.download.folderList": 2,
    "browser.download.dir": downloads,
    "browser.download.alwaysOpenPanel": false,
  };
  return {
    browser: await playwright._bidiFirefox.launch({ executablePath, firefoxUserPrefs }),
    takeSavedFile: (/** @type {number} */ patience) => takeFile(downloads, patience),
  };
}

/**
 * Resolves to a list that the body of each `fetch` is added to.
 * @param {import("playwright-core").Page} page
 */
export async function recordBodies(page) {
  /** @type {string[]} */
  const bodies = [];
  await page.exposeFunction("recordBody", (/** @type {string} */ body) => bodies.push(body));
  await page.addInitScript(() => {
    const { fetch } = globalThis;
    globalThis.fetch = (url, options) => {
      if (options?.body) Reflect.get(globalThis, "recordBody")(String(options.body));
      return fetch(url, options);
    };
  });
  return bodies;
}

/**
 * Waits until the folder has one whole file, and resolves to its name and its text.
 * @param {string} folder
 * @param {number} patience In milliseconds.
 */
async function takeFile(folder, patience) {
  const deadline = Date.now() + patience;
  while (Date.now() < deadline) {
    await setTimeout(100);
    const [name, ...others] = readdirSync(folder);
    if (!name || others.length > 0 || name.endsWith(".part")) continue;
    const file = join(folder, name);
    if (statSync(file).size === 0) continue;
    const text = readFileSync(file, "utf8");
    rmSync(file);
    return [name, text];
  }
  throw new Error("no file was saved");
}
