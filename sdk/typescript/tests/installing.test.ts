// The package as its users get it, outside the checkout.

import assert from "node:assert/strict";
import { copyFileSync, cpSync, existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { Directory, newId } from "./support/directory.js";
import { inRepository, newFolder, Program } from "./support/program.js";

const directory = await Directory.start();

// A copy as a fresh clone has it, so that building it disturbs no other test.
const clone = newFolder();
cpSync(inRepository("sdk/typescript"), clone, {
  recursive: true,
  filter: (path) => !["node_modules", "dist"].includes(basename(path)),
});

const npm = (cwd: string, ...words: string[]) =>
  new Program(["npm", ...words, "--prefer-offline", "--no-audit", "--no-fund"], { cwd }).output();

async function installAndRun(source: string) {
  const cwd = newFolder();
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  await npm(cwd, "install", source);
  copyFileSync(inRepository("sdk/typescript/tests/programs/hello.mjs"), join(cwd, "hello.js"));
  const [id, env] = [newId(), { BEAM_URL: directory.url }];
  const printed = await new Program([process.execPath, "hello.js", id], { cwd, env }).output();
  const record = await (await directory.agent()).lookup(id);
  assert.deepEqual(JSON.parse(printed), { publicKey: record?.publicKey });
  return cwd;
}

test("it installs from its folder, which builds itself", async () => {
  await installAndRun(clone);
});

test("it installs from what `npm pack` makes, with its types, and bundles without OpenTelemetry", async () => {
  const [{ filename }] = JSON.parse(
    await npm(clone, "pack", "--json", "--foreground-scripts=false"),
  );
  const cwd = await installAndRun(join(clone, filename));

  const program = `
    import { Agent } from "beam-agent";
    const agent = new Agent("a@beam.directory").on<{ n: number }>("add", (task) => ({ n: task.payload.n + 1 }));
    const { n }: { n: number } = await agent.call<{ n: number }>(agent.id, "add", { n: 1 });
    // @ts-expect-error: a timeout is a number
    await agent.call(agent.id, "add", { n }, { timeout: "long" });`;
  writeFileSync(join(cwd, "typed.ts"), program);
  const tsc = inRepository("sdk/typescript/node_modules/typescript/bin/tsc");
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--skipDefaultLibCheck"];
  await new Program([process.execPath, tsc, ...flags, "typed.ts"], { cwd }).output();

  assert.ok(!existsSync(join(cwd, "node_modules/@opentelemetry/api")));
  const stdin = { contents: 'export * from "beam-agent";', resolveDir: cwd };
  const { warnings } = await build({ stdin, bundle: true, format: "iife", write: false });
  assert.deepEqual(warnings, []);
});
