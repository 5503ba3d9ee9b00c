// Identities, registration, and the errors that a newcomer meets first.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Agent, generateIdentity } from "beam-agent";
import { Directory, newId } from "./support/directory.js";
import { newFolder, Program, provided } from "./support/program.js";
import { serve } from "./support/proxy.js";
import { fails } from "./support/wait.js";

const [directory, closed] = await Promise.all([
  Directory.start(),
  Directory.start({ BEAM_REGISTRATION: "token" }),
]);
const caller = await directory.agent();

async function hello(id: string, cwd: string, env = {}) {
  const program = Program.node("hello.mjs", [id], {
    cwd,
    env: { BEAM_URL: directory.url, ...env },
  });
  return JSON.parse(await program.output()).publicKey;
}

test("an agent keeps its identity over two runs, in a file that only its user can read", async () => {
  const [id, folder] = [newId(), newFolder()];
  const publicKey = await hello(id, folder);
  assert.equal(await hello(id, folder), publicKey);

  const file = join(folder, `${id}.identity.json`);
  assert.deepEqual(readdirSync(folder), [`${id}.identity.json`]);
  assert.equal(statSync(file).mode & 0o777, 0o600);
  assert.equal(JSON.parse(readFileSync(file, "utf8")).publicKeyBase64, publicKey);
  assert.equal(await hello(id, newFolder(), { BEAM_IDENTITY: ` ${file}\n` }), publicKey);
});

test("the command line's identity file is used by its own agent only", async () => {
  const [id, cwd] = [newId(), newFolder()];
  await new Program([provided("BEAM_TEST_BINARY"), "identity", "new", id], { cwd }).output();
  const { publicKeyBase64 } = JSON.parse(readFileSync(join(cwd, "beam.identity.json"), "utf8"));
  assert.equal(await hello(id, cwd), publicKeyBase64);
  assert.notEqual(await hello(newId(), cwd), publicKeyBase64);
});

test("agents that start together on a missing file end up with one identity", async () => {
  const options = { id: newId(), identity: join(newFolder(), "new", "pool.json") };
  await Promise.all([1, 2, 3, 4].map(() => directory.agent({}, options)));
  assert.deepEqual(readdirSync(join(options.identity, "..")), ["pool.json"]);
});

test("an ID, a URL and an identity file may be as people type and save them", async () => {
  const [id, file] = [newId(), join(newFolder(), "saved.json")];
  const { publicKeyBase64, privateKeyBase64 } = await generateIdentity(id);
  const saved = {
    beam_id: id,
    public_key_base64: publicKeyBase64,
    private_key_base64: privateKeyBase64,
  };
  writeFileSync(file, `\ufeff${JSON.stringify(saved, null, 2).replaceAll("\n", "\r\n")}\r\n`);

  const host = new URL(directory.url).host;
  for (const url of [host, ` HTTP://${host}//\r\n`, new URL(directory.url)]) {
    await using agent = await Agent.start(` ${id.toUpperCase()} `, { url, identity: file });
    assert.deepEqual([agent.id, agent.url], [id, directory.url]);
  }
  assert.equal((await caller.lookup(id))?.publicKey, publicKeyBase64);
  assert.equal(new Agent(id).url, "http://127.0.0.1:3100");
});

test("an identity file may be in UTF-16, and under a ~ that no shell has expanded", async () => {
  const [id, home] = [newId(), newFolder()];
  const identity = await generateIdentity(id);
  writeFileSync(join(home, "key.json"), `\ufeff${JSON.stringify(identity)}\r\n`, "utf16le");
  const env = { HOME: home, BEAM_URL: `"${directory.url}"`, BEAM_IDENTITY: "~/key.json" };
  const worker = Program.node("worker.mjs", [id, "it"], { env });
  await worker.prints(/ready/);
  await worker.kill();
  assert.equal((await caller.lookup(id))?.publicKey, identity.publicKeyBase64);
});

test("each start brings the profile up to date, also after a deletion", async () => {
  const id = newId();
  const identity = await generateIdentity(id);
  const profile = async () => {
    const record = await caller.lookup(id);
    return (
      record && [record.displayName, record.description, record.capabilities, record.visibility]
    );
  };
  await directory.agent({}, { id, identity, displayName: "Clerk", description: "Files" });
  const agent = await directory.agent({ sort() {} }, { id, identity, description: "Sorts" });
  assert.deepEqual(await profile(), ["Clerk", "Sorts", ["sort"], "public"]);
  await agent.updateProfile({ description: null });
  assert.deepEqual(await profile(), ["Clerk", null, ["sort"], "public"]);

  await agent.delete();
  assert.equal(await profile(), null);
  await directory.agent({}, { id, identity, displayName: "Back" });
  assert.deepEqual(await profile(), ["Back", null, [], "public"]);
});

test("an invitation admits an agent to a directory that asks for one", async () => {
  await fails(() => closed.agent(), "INVITATION_REQUIRED");
  const { token } = await closed.asOperator("/invitations", {});
  const agent = await closed.agent({}, { invitation: `${token}\n` });
  assert.equal((await agent.lookup(agent.id))?.beamId, agent.id);
});

test("a wrong URL", async (t) => {
  const site = await serve(t, (request, response) => {
    if (request.url?.startsWith("/moved")) response.writeHead(302, { location: directory.url });
    if (request.url?.startsWith("/missing")) response.writeHead(404);
    response.end("<h1>Welcome</h1>");
  });
  const identity = join(newFolder(), "never.json");
  for (const url of [
    site.url,
    `${site.url}/moved`,
    `${site.url}/missing`,
    `${directory.url}/api`,
  ]) {
    const starting = () => directory.agent({}, { url, identity });
    await fails(starting, "NOT_A_DIRECTORY", `${url} is not a Beam directory`, "BEAM_URL");
  }
  assert.deepEqual(readdirSync(join(identity, "..")), []);
  for (const url of ["", "ftp://localhost", "http://:80", "http://me:secret@localhost"]) {
    await fails(() => new Agent(newId(), { url }), "INVALID_URL", "like http://127.0.0.1:3100");
  }
});

test("a directory that is down, until it is up", async (t) => {
  const stopped = await serve(t, () => undefined);
  stopped.server.close();
  const refused = () => directory.agent({}, { url: stopped.url });
  await fails(refused, "UNREACHABLE", stopped.url, "ECONNREFUSED", "beam-directory serve");

  let isUp = false;
  const proxy = await serve(t, async (request, response) => {
    if (!isUp) return response.writeHead(502).end("Bad Gateway");
    const body = request.method === "POST" ? await text(request) : undefined;
    const reply = await fetch(directory.url + request.url, { method: request.method, body });
    response.writeHead(reply.status).end(await reply.text());
  });
  const agent = await directory.prepare({ url: proxy.url });
  await fails(() => agent.start(), "UNREACHABLE", "status 502");
  isUp = true;
  await agent.start();
  await fails(() => agent.on("greet", () => "hi").start(), "UNREACHABLE", "pass upgrades of /ws");
});

test("a taken ID", async () => {
  const identity = join(newFolder(), "other.json");
  const starting = () => directory.agent({}, { id: caller.id, identity });
  await fails(starting, "ID_TAKEN", caller.id, identity, "BEAM_IDENTITY", "choose another ID");
});

test("an identity file that cannot be used, which is left as it is and never quoted", async () => {
  const [id, identity] = [newId(), join(newFolder(), "identity.json")];
  const [own, other] = [await generateIdentity(id), await generateIdentity(newId())];
  const starting = () => directory.agent({}, { id, identity });
  const contents = {
    "is not JSON": JSON.stringify(own).slice(0, -1),
    "with beamId": "",
    [`belongs to ${other.beamId}`]: JSON.stringify(other),
    "a pair of Ed25519 keys": JSON.stringify({ ...own, publicKeyBase64: other.publicKeyBase64 }),
    "restore it from a backup": JSON.stringify({ ...own, privateKeyBase64: "?" }),
  };
  for (const [phrase, content] of Object.entries(contents)) {
    writeFileSync(identity, content);
    const error = await fails(starting, "INVALID_IDENTITY", identity, phrase);
    assert.ok(!error.cause && !error.message.includes(own.privateKeyBase64.slice(-8)));
    assert.equal(readFileSync(identity, "utf8"), content);
  }

  const folder = join(newFolder(), "folder.json");
  mkdirSync(folder);
  const onFolder = () => directory.agent({}, { identity: folder });
  await fails(onFolder, "INVALID_IDENTITY", `${folder} cannot be read`, "BEAM_IDENTITY");
});

test("a payload that is not JSON", async () => {
  const loop: Record<string, unknown> = {};
  loop.self = loop;
  const payloads = {
    "payload.prices.1 is NaN": { prices: [1, NaN] },
    "payload.ratio is Infinity": { ratio: Infinity },
    "payload.tags is of type Set": { tags: new Set() },
    "payload.answer is of type Promise": { answer: Promise.resolve() },
    "payload.run is of type Function": { run() {} },
    "send bytes as `files`": { bytes: new Uint8Array(1) },
    "payload.self.self.self contains itself": loop,
    "payload must be a JSON object: wrap it": [1],
    "must be a JSON object": "text" as never,
  };
  for (const [phrase, payload] of Object.entries(payloads)) {
    await fails(
      () => caller.call("echo@beam.directory", "repeat", payload),
      "INVALID_PAYLOAD",
      phrase,
    );
  }
  const huge = { text: "é".repeat(140_000) };
  await fails(() => caller.call("echo@beam.directory", "repeat", huge), "TOO_LARGE", "`files`");
});

test("a payload may be as deep as the directory allows, and no deeper", async () => {
  const nested = (levels: number): object => (levels > 1 ? { in: nested(levels - 1) } : {});
  const repeat = (payload: object) => caller.call("echo@beam.directory", "repeat", payload);
  assert.deepEqual(await repeat(nested(63)), nested(63));
  await fails(() => repeat(nested(64)), "INVALID_PAYLOAD", "63 levels");
});

test("wrong options, and a call before the start", async () => {
  for (const options of [{ concurrency: 0 }, { lease: 1 }, { shutdownGrace: NaN }]) {
    await fails(() => new Agent(newId(), options), "INVALID_OPTION", Object.keys(options)[0]);
  }
  await fails(() => caller.call(caller.id, "x", {}, { timeout: -1 }), "INVALID_OPTION", "timeout");
  const idle = await directory.prepare();
  await fails(() => idle.call(caller.id, "greet"), "NOT_STARTED", "start()");
});
