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

test("a page of the directory's origin calls an agent, is called back, and keeps its keys", async (t) => {
  const startPeer = async (sealed: boolean) => {
    const peer: Agent = await directory.agent(
      {
        async shout({ payload, files, sender, write }) {
          await write(String(payload.word).toUpperCase());
          const { message: title } = await peer.call(sender, "title");
          return { title, files: [new Blob([(await files[0].text()).toUpperCase()])] };
        },
      },
      { sealed },
    );
    return peer;
  };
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

  async function visit(...given: [id: string, peer: string, sealed: boolean]) {
    await page.goto(`${directory.url}/console/`, { timeout: 90_000 });
    const words = JSON.stringify(given);
    return page.evaluate(`import("/page.js").then(({ visit }) => visit(...${words}))`);
  }
  for (const sealed of [false, true]) {
    const [id, peer] = [newId("page"), await startPeer(sealed)];
    const first = await visit(id, peer.id, sealed);
    const { publicKey, encryptionKey } = (await peer.lookup(id)) ?? {};
    assert.equal(encryptionKey !== undefined, sealed);
    const [streamed, title, file] = ["GRÜSS", await page.title(), "FROM A PAGE"];
    assert.deepEqual(first, { streamed, title, file, publicKey, encryptionKey });
    assert.deepEqual(await visit(id, peer.id, sealed), first);
  }
});
