// examples/typescript/concierge.ts and the programs in the README, as they are.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Directory } from "./support/directory.js";
import { inRepository, newFolder, Program, provided } from "./support/program.js";
import { eventually } from "./support/wait.js";

const directory = await Directory.start();
const watcher = await directory.agent();

// Node looks for packages beside a program, so the programs move to a folder that has this one.
const cwd = newFolder();
mkdirSync(join(cwd, "node_modules"));
symlinkSync(inRepository("sdk/typescript"), join(cwd, "node_modules/beam-agent"));
const setting = {
  cwd,
  env: { BEAM_URL: directory.url, PYTHONPATH: inRepository("sdk/python/src") },
};

/** What `caller` prints while `researcher` runs. */
async function converse(researcher: string[], caller: string[]) {
  const isConnected = async () =>
    (await watcher.lookup("research@harbor.beam.directory"))?.connected;
  const researching = new Program(researcher, setting);
  await eventually("the researcher connects", () => researching.stderr !== "" || isConnected());
  assert.equal(researching.stderr, "");
  const printed = await new Program(caller, setting).output();
  researching.signal("SIGTERM");
  await researching.output();
  await eventually("the researcher has gone", async () => !(await isConnected()));
  return printed;
}

test("the concierge is short, streams the Python researcher's answer, and runs twice", async () => {
  const example = inRepository("examples/typescript/concierge.ts");
  assert.ok(readFileSync(example, "utf8").trimEnd().split("\n").length <= 15);
  copyFileSync(example, join(cwd, "concierge.mts"));
  const researcher = [provided("BEAM_TEST_PYTHON"), inRepository("examples/python/research.py")];
  const concierge = [process.execPath, "--import", import.meta.resolve("tsx"), "concierge.mts"];

  for (const question of ["Who buys e-bikes?", "And in Köln?"]) {
    const answer = `You asked: ${question} Three sources say that it is growing. `;
    const printed = await converse(researcher, [...concierge, question]);
    assert.equal(printed.replace(/\s+/g, " "), `${answer}{ sources: 3, message: '${answer}' } `);
  }
});

test("the README's first two programs print what it says", async () => {
  const readme = readFileSync(inRepository("sdk/typescript/README.md"), "utf8");
  const [researcher, concierge] = readme.match(/(?<=```ts\n)[^]*?(?=```)/g) ?? [];
  writeFileSync(join(cwd, "researcher.mjs"), String(researcher));
  writeFileSync(join(cwd, "caller.mjs"), concierge);
  const printed = await converse(
    [process.execPath, "researcher.mjs"],
    [process.execPath, "caller.mjs"],
  );
  assert.equal(printed, "Three shops do.{ sources: 3, message: 'Three shops do.' }\n");
});
