import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import type { Agent } from "beam-agent";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { Directory, newId } from "./support/directory.js";
import { inRepository } from "./support/program.js";

const directory = await Directory.start();

test("a page of the directory's origin calls an agent, is called back, and keeps its identity", async (t) => {
  const peer: Agent = await directory.agent({
    async shout({ payload, files, sender, write }) {
      await write(String(payload.word).toUpperCase());
      const { message: title } = await peer.call(sender, "title");
      return { title, files: [new Blob([(await files[0].text()).toUpperCase()])] };
    },
  });
  const { outputFiles } = await build({
    entryPoints: [inRepository("sdk/typescript/tests/programs/page.mjs")],
    bundle: true,
    format: "esm",
    write: false,
  });

  const onPath = (process.env.PATH ?? "").split(delimiter).map((it) => join(it, "chromium"));
  const executablePath = process.env.BEAM_TEST_CHROMIUM || onPath.find(existsSync);
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  t.after(() => browser.close());
  const page = await browser.newPage();
  // The page is the console, with its strict content security policy. Only the script is added.
  await page.route("**/page.js", (route) =>
    route.fulfill({ contentType: "text/javascript", body: outputFiles[0].text }),
  );

  const id = newId("page");
  async function visit() {
    await page.goto(`${directory.url}/console/`, { timeout: 90_000 });
    const words = JSON.stringify([id, peer.id]);
    return page.evaluate(`import("/page.js").then(({ visit }) => visit(...${words}))`);
  }
  const first = await visit();
  const { publicKey } = (await peer.lookup(id)) ?? {};
  const title = await page.title();
  assert.deepEqual(first, { streamed: "GRÜSS", title, file: "FROM A PAGE", publicKey });
  assert.deepEqual(await visit(), first);
});
