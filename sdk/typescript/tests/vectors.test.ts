// The signing vectors that every SDK is held to.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { platform } from "#platform";
import { verifyDelivery, verifyIntent, signIntent } from "../dist/protocol/intents.js";
import { parseObject } from "../dist/protocol/json.js";
import { isSignedSorted, signSorted } from "../dist/protocol/signing.js";
import { write } from "../dist/protocol/spelling.js";
import { inRepository } from "./support/program.js";

const vectors = JSON.parse(readFileSync(inRepository("protocol/vectors.json"), "utf8"));
const { sender, recipient, directory } = vectors.identities;
const signatureIn = (text: string) => JSON.parse(text).signature;
const deliver = (text: string) =>
  verifyDelivery(parseObject(text), recipient.beamId, directory.publicKeyBase64);

test("every intent verifies, and those in JavaScript's spelling are signed alike", async () => {
  const sign = await platform.signer(sender.privateKeyBase64);
  let signed = 0;
  for (const { name, text, madeBy, form, spelling } of vectors.intents) {
    const { intent, from, to, payload, nonce, timestamp, onBehalfOf } = await verifyIntent(
      parseObject(text),
      sender.publicKeyBase64,
    );
    if (madeBy === "typescript" || (onBehalfOf && form === "sorted" && spelling === "javascript")) {
      const own = await signIntent(
        { intent, from, to, payload, nonce, timestamp, onBehalfOf },
        sign,
      );
      assert.equal(signatureIn(own), signatureIn(text), name);
      signed++;
    }
  }
  assert.ok(signed >= 6);
});

for (const [kind, signer] of Object.entries({ results: recipient, signedBodies: sender })) {
  test(`all ${kind} verify, and those in JavaScript's spelling are signed alike`, async () => {
    const sign = await platform.signer(signer.privateKeyBase64);
    assert.ok(vectors[kind].length > 0);
    for (const { name, text, spelling } of vectors[kind]) {
      const object = parseObject(text);
      assert.ok(await isSignedSorted(object, signer.publicKeyBase64), name);
      object.delete("signature");
      if (spelling !== "javascript") continue;
      assert.equal(signatureIn(await signSorted(object, sign)), signatureIn(text), name);
    }
  });

  test(`no altered ${kind} verify`, async () => {
    assert.ok(vectors.refused[kind].length > 0);
    for (const { name, text } of vectors.refused[kind]) {
      assert.equal(await isSignedSorted(parseObject(text), signer.publicKeyBase64), false, name);
    }
  });
}

test("every delivery gives the sender's own payload", async () => {
  assert.ok(vectors.deliveries.length > 0);
  for (const { name, text, payload, signedBySender } of vectors.deliveries) {
    const { intent } = await deliver(text);
    assert.equal(write(intent.payload), write(parseObject(payload)), name);
    assert.equal(intent.signed, signedBySender, name);
    assert.equal(intent.senderKey, sender.publicKeyBase64, name);
    assert.equal(intent.onBehalfOf, JSON.parse(text).onBehalfOf, name);
  }
});

test("no altered or malformed intent or delivery passes", async () => {
  const refusal = /cannot be trusted|repeats a key/;
  assert.ok(vectors.refused.intents.length > 0 && vectors.refused.deliveries.length > 0);
  for (const { name, text } of vectors.refused.intents) {
    const verifying = async () => verifyIntent(parseObject(text), sender.publicKeyBase64);
    await assert.rejects(verifying, refusal, name);
  }
  for (const { name, text } of vectors.refused.deliveries) {
    await assert.rejects(async () => deliver(text), refusal, name);
  }
});

test("an `onBehalfOf` that the signature does not cover is not believed", async () => {
  const frame = parseObject(vectors.intents[0].text).set("onBehalfOf", "boss@beam.directory");
  assert.equal((await verifyIntent(frame, sender.publicKeyBase64)).onBehalfOf, undefined);
});
