// The published clients, unmodified, each way that they can go.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateIdentity } from "beam-agent";
import { BeamClient, type BeamIdentityData, type BeamIdString } from "beam-protocol-sdk";
import { Directory, newId } from "./support/directory.js";
import { inRepository, newFolder, Program, provided } from "./support/program.js";
import { fails } from "./support/wait.js";

const AWKWARD = { z: "Grüße 😀 \u2028", 10: [1.5, 1e-7, null], 9: { b: true, a: '"\\' } };

const directory = await Directory.start();
const ours = await directory.agent({
  repeat: ({ payload }) => payload,
  "conversation.message": (task) => task.write(String(task.payload.message).toUpperCase()),
});

/** A registered identity, and the URL with an API key that a published client needs to receive. */
async function account() {
  const id = newId("published");
  const identity = await generateIdentity(id);
  const { apiKey } = await (await directory.agent({}, { id, identity })).keys.createApiKey();
  return { id, identity, url: `${directory.url}/k/${apiKey}` };
}

test("the TypeScript client calls the SDK, and answers it", async (t) => {
  const { id, identity, url } = await account();
  const client = new BeamClient({ identity: identity as BeamIdentityData, directoryUrl: url });
  const to = ours.id as BeamIdString;
  assert.deepEqual((await client.send(to, "repeat", AWKWARD)).payload, AWKWARD);
  assert.equal((await client.talk(to, "grüß")).message, "GRÜSS");
  assert.equal((await client.send(to, "unknown")).errorCode, "INTENT_NOT_FOUND");

  client.on("repeat", ({ payload }, respond) => void respond({ success: true, payload }));
  client.on("crash", () => Promise.reject(new Error("broken")));
  client.onTalk((message, _, respond) => respond(`${message}!`));
  await client.connect();
  t.after(() => client.disconnect());
  for (const live of [false, true]) {
    assert.deepEqual(await ours.call(id, "repeat", AWKWARD, { live }), AWKWARD);
  }
  await fails(() => ours.call(id, "crash"), "INTENT_HANDLER_ERROR", "broken");
  assert.equal((await ours.thread(id).say("hello")).message, "hello!");

  const { files } = await ours.call(id, "repeat", {}, { files: [new Uint8Array(100_000)] });
  assert.equal((await files?.[0].read())?.length, 100_000);
});

test("the Python client calls the SDK, and answers it from its inbox", async () => {
  const [{ id, identity, url }, cwd] = [await account(), newFolder()];
  writeFileSync(join(cwd, "beam.identity.json"), JSON.stringify(identity));
  const script = [provided("BEAM_TEST_PYTHON"), inRepository("tests/published/agent.py")];
  const python = (...words: string[]) =>
    new Program([...script, ...words], { cwd, env: { BEAM_URL: url } });

  const sent = python("send", ours.id, '{"é": 1.0, "9": [1e-7], "10": 12345678901234567890123}');
  const talked = python("talk", ours.id, "grüß");
  const responder = python("respond");
  assert.equal(
    await sent.output(),
    '{"9": [1e-07], "10": 12345678901234567890123, "\\u00e9": 1}\n',
  );
  assert.equal(JSON.parse(await talked.output()), "GRÜSS");

  await responder.prints(/ready/);
  const payload = { ...AWKWARD, exact: 2n ** 64n + 1n, large: 1e21 };
  assert.deepEqual(await ours.call(id, "repeat", payload), { from: ours.id, got: payload });
});
