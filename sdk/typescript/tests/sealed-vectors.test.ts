// The vectors for sealed payloads that every SDK is held to.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { platform } from "#platform";
import { AEAD_AES_128_GCM, CipherSuite, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "hpke";
import { fromBase64, sha256 } from "../dist/bytes.js";
import type { KeyRecord } from "../dist/directory/records.js";
import { parseObject } from "../dist/protocol/json.js";
import { write } from "../dist/protocol/spelling.js";
import { openEnvelope, sealEnvelope, type Binding, type Place } from "../dist/sealing/envelope.js";
import { openFile, sealedFileSize, sealFile } from "../dist/sealing/file-cipher.js";
import { OpeningKey, suite } from "../dist/sealing/hpke.js";
import { signEncryptionKey, succession, vouchesFor } from "../dist/sealing/signed-keys.js";
import { inRepository } from "./support/program.js";

const vectors = JSON.parse(readFileSync(inRepository("protocol/sealed-vectors.json"), "utf8"));
const { recipient, successor } = vectors.identities;
const [{ sealedKey }] = vectors.files;

interface Message extends Binding {
  key: string;
  direction: Place[0];
  run: string;
  seq: number;
  sealed: object;
}

const placeOf = ({ direction, run, seq }: Message): Place =>
  direction === "progress" ? [direction, run, seq] : [direction];

async function open(message: Message, envelope = parseObject(JSON.stringify(message.sealed))) {
  const key = await OpeningKey.import(vectors.keys[message.key].privateKey);
  const opened = await openEnvelope(key, message, placeOf(message), envelope);
  return opened && write(opened);
}

const fileOf = (size: number) => Uint8Array.from({ length: size }, (_, index) => index % 251);
const bytesOf = async (blob: Promise<Blob>) => new Uint8Array(await (await blob).arrayBuffer());

test("the vectors of RFC 9180 open", async () => {
  const withAes128 = new CipherSuite(
    KEM_DHKEM_X25519_HKDF_SHA256,
    KDF_HKDF_SHA256,
    AEAD_AES_128_GCM,
  );
  for (const [index, tested] of [withAes128, suite].entries()) {
    const field = (name: string) =>
      new Uint8Array(Buffer.from(vectors.rfc9180[index][name], "hex"));
    const key = await tested.DeserializePrivateKey(field("skRm"), true);
    const context = { info: field("info"), aad: field("aad") };
    assert.deepEqual(await tested.Open(key, field("enc"), field("ct"), context), field("pt"));
  }
});

test("every message opens, and so does the same when it is sealed here", async () => {
  assert.ok(vectors.messages.length > 0);
  for (const message of vectors.messages) {
    const { privateKey, publicKey } = vectors.keys[message.key];
    assert.equal((await OpeningKey.import(privateKey)).publicKey, publicKey);
    assert.equal(await open(message), message.plaintext, message.name);
    const own = await sealEnvelope(publicKey, message, placeOf(message), message.plaintext);
    assert.equal(await open(message, own), message.plaintext, message.name);
    assert.equal(write(own).length, JSON.stringify(message.sealed).length, message.name);
  }
});

test("no altered message opens, nor one that is too deep or no JSON object", async () => {
  assert.ok(vectors.refused.messages.length > 0);
  for (const message of vectors.refused.messages) {
    assert.equal(await open(message), undefined, message.name);
  }
  const [message] = vectors.messages;
  for (const plaintext of ["[]", '{"a":1,"a":2}', `{"a":${"[".repeat(64)}${"]".repeat(64)}}`]) {
    const own = await sealEnvelope(
      vectors.keys.recipient.publicKey,
      message,
      ["intent"],
      plaintext,
    );
    assert.equal(await open(message, own), undefined, plaintext);
  }
});

test("an encryption key is signed alike, and no altered one passes", async () => {
  const { record } = vectors.encryptionKey;
  const sign = await platform.signer(recipient.privateKeyBase64);
  assert.deepEqual(await signEncryptionKey(record, sign), record);
  for (const name of [recipient.beamId, "recipient@quay.example"]) {
    assert.ok(await vouchesFor(recipient.publicKeyBase64, record, name));
    for (const refused of vectors.refused.encryptionKeys) {
      assert.ok(!(await vouchesFor(recipient.publicKeyBase64, refused.record, name)), refused.name);
    }
  }
});

test("a rotation is followed only forwards, and only if the former key has signed it", async () => {
  const keys = [recipient.publicKeyBase64, successor.publicKeyBase64];
  const follow = (signed: object, [first, last] = keys) => {
    const history = [{ publicKey: keys[0], successor: signed }] as KeyRecord[];
    return succession(recipient.beamId, history, first, last);
  };
  assert.deepEqual(await follow(vectors.rotation), keys);
  assert.equal(await follow(vectors.rotation, keys.toReversed()), undefined);
  for (const refused of vectors.refused.rotations) {
    assert.equal(await follow(refused), undefined, refused.name);
  }
});

test("files are sealed alike, and open", async () => {
  for (const { size, sealedSize, sealedSha256 } of vectors.files) {
    const sealed = await bytesOf(sealFile(sealedKey, fileOf(size)));
    assert.deepEqual([sealedFileSize(size), await sha256(sealed)], [sealedSize, sealedSha256]);
    assert.deepEqual(await bytesOf(openFile(sealedKey, sealed)), fileOf(size));
  }
});

test("no file opens that is cut, extended or rearranged", async () => {
  assert.ok(vectors.refused.files.length > 0);
  for (const { name, sealed, size = 0, chunks = [] } of vectors.refused.files) {
    const whole = await sealFile(sealedKey, fileOf(size));
    const pieces = chunks.map((index: number) => whole.slice(index * 65_552, (index + 1) * 65_552));
    const bytes = sealed === undefined ? await new Blob(pieces).arrayBuffer() : fromBase64(sealed);
    await assert.rejects(openFile(sealedKey, new Uint8Array(bytes)), name);
  }
});
