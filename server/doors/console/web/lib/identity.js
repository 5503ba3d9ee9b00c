// An agent's identity file, which the command line and the SDKs read too: made, read and signed
// with in the page. The private key is never part of a request.

import { fromHex } from "./hex.js";

const ED25519 = "Ed25519";
const KEY_BYTES = 32;
const SPKI_PREFIX = fromHex("302a300506032b6570032100");
/** PKCS #8 version 1, which is the only one that every published client reads. */
const PKCS8_PREFIX = fromHex("302e020100300506032b657004220420");

/** A file of a few hundred bytes is all that it takes. */
const LARGEST_FILE = 64 * 1024;

const NO_IDENTITY_FILE =
  "this is not an identity file. Choose the one that was saved when the agent was made: its name ends in .identity.json";

/**
 * @typedef {object} Identity
 * @property {string} beamId
 * @property {string} publicKey As the directory spells it.
 * @property {CryptoKey} privateKey It signs, and no script can read it.
 */

/** Why this browser can neither make nor use an identity file, or null if it can. */
export async function whyNoSigning() {
  if (!isSecureContext)
    return "Browsers make and use keys only over HTTPS and on localhost, and this page came over plain HTTP.";
  try {
    await crypto.subtle.generateKey(ED25519, false, ["sign", "verify"]);
    return null;
  } catch {
    return "This browser has no Ed25519 keys. A current Chrome, Firefox or Safari has.";
  }
}

/**
 * The name is the one under which the SDKs look for it.
 * @param {string} beamId
 */
export async function newIdentityFile(beamId) {
  const pair = await crypto.subtle.generateKey(ED25519, true, ["sign", "verify"]);
  const { privateKey } = /** @type {CryptoKeyPair} */ (pair);
  const { d = "", x = "" } = await crypto.subtle.exportKey("jwk", privateKey);
  const content = {
    beamId,
    publicKeyBase64: toBase64([...SPKI_PREFIX, ...fromBase64(x)]),
    privateKeyBase64: toBase64([...PKCS8_PREFIX, ...fromBase64(d)]),
  };
  const text = `${JSON.stringify(content, null, 2)}\n`;
  return new File([text], `${beamId}.identity.json`, { type: "application/json" });
}

/**
 * @param {Blob} file
 * @returns {Promise<Identity>}
 */
export async function readIdentityFile(file) {
  if (file.size > LARGEST_FILE) throw new Error(NO_IDENTITY_FILE);
  const bytes = await file.arrayBuffer().catch((cause) => {
    throw new Error("the file has moved or changed since you chose it. Choose it again", { cause });
  });
  const content = parse(new Uint8Array(bytes));
  const texts = [
    content.beamId ?? content.beam_id,
    content.publicKeyBase64 ?? content.public_key_base64,
    content.privateKeyBase64 ?? content.private_key_base64,
  ];
  if (!texts.every((text) => typeof text === "string")) throw new Error(NO_IDENTITY_FILE);

  const [beamId, publicText, privateText] = texts;
  const keys = await importPair(publicText, privateText).catch((cause) => {
    throw new Error("the keys in this file are damaged, or do not belong together", { cause });
  });
  return { beamId: beamId.trim().toLowerCase(), ...keys };
}

/**
 * Adds the signature of the sorted form.
 * @param {Identity} identity
 * @param {Record<string, string | boolean>} fields
 */
export async function sign({ privateKey }, fields) {
  const sorted = JSON.stringify(fields, Object.keys(fields).sort());
  const signature = await crypto.subtle.sign(ED25519, privateKey, new TextEncoder().encode(sorted));
  return { ...fields, signature: toBase64([...new Uint8Array(signature)]) };
}

/**
 * Editors on Windows add a byte-order mark, and PowerShell writes UTF-16.
 * @param {Uint8Array} bytes
 */
function parse(bytes) {
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8";
  try {
    return Object(JSON.parse(new TextDecoder(encoding).decode(bytes)));
  } catch (cause) {
    throw new Error(NO_IDENTITY_FILE, { cause });
  }
}

/**
 * @param {string} publicText SPKI or the raw key.
 * @param {string} privateText PKCS #8.
 */
async function importPair(publicText, privateText) {
  const { subtle } = crypto;
  const raw = fromBase64(publicText).slice(-KEY_BYTES);
  const verifier = await subtle.importKey("raw", raw, ED25519, false, ["verify"]);
  const privateKey = await subtle.importKey("pkcs8", fromBase64(privateText), ED25519, false, [
    "sign",
  ]);
  const signature = await subtle.sign(ED25519, privateKey, raw);
  if (!(await subtle.verify(ED25519, verifier, signature, raw)))
    throw new Error("the public key is another private key's");
  return { publicKey: toBase64([...SPKI_PREFIX, ...raw]), privateKey };
}

/** @param {number[]} bytes */
function toBase64(bytes) {
  return btoa(String.fromCharCode(...bytes));
}

/**
 * In either alphabet, bare or between PEM's marker lines.
 * @param {string} text
 */
function fromBase64(text) {
  const bare = text.replace(/-----(BEGIN|END) [A-Z ]+-----/g, "");
  const binary = atob(bare.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
}
