// What an agent signs about its own keys, so that nobody need take a directory's word for them.

import { platform } from "#platform";
import type { EncryptionKey, KeyRecord } from "../directory/records.js";
import type { Signer } from "../platform/platform.js";
import { canBe } from "../protocol/ids.js";
import { isKey, SUITE_NAME } from "./hpke.js";

export async function signEncryptionKey(
  { agent, publicKey, createdAt }: Omit<EncryptionKey, "suite" | "signature">,
  sign: Signer,
): Promise<EncryptionKey> {
  const key = { agent, suite: SUITE_NAME, publicKey, createdAt };
  return { ...key, signature: await sign(signedText(key)) };
}

/** Whether `key` can be sealed to, and `identityKey` has signed it for the agent `name`. */
export async function vouchesFor(
  identityKey: string,
  key: EncryptionKey,
  name: string,
): Promise<boolean> {
  const isUsable =
    key.suite === SUITE_NAME && isKey(key.publicKey) && Date.parse(key.createdAt) > 0;
  if (!isUsable || !canBe(String(key.agent), name)) return false;
  return platform.verify(signedText(key), key.signature, identityKey);
}

/**
 * The identity keys of the agent `name` from `first` to `last`, if each has signed for the next.
 * Only this direction proves anything: anyone can make a key that names another as its successor.
 */
export async function succession(
  name: string,
  history: KeyRecord[],
  first: string,
  last: string,
): Promise<string[] | undefined> {
  const keys = [first];
  for (let key = first; key !== last;) {
    const next = await successorOf(name, history, key);
    if (!next || keys.includes(next)) return undefined;
    keys.push((key = next));
  }
  return keys;
}

async function successorOf(
  name: string,
  history: KeyRecord[],
  key: string,
): Promise<string | undefined> {
  const successor = history.find(({ publicKey }) => publicKey === key)?.successor;
  if (!successor || !(await platform.verify(successor.text, successor.signature, key))) return;
  try {
    const { action, beamId, newPublicKey } = JSON.parse(successor.text) as Record<string, string>;
    const isRotation = action === "keys.rotate" && canBe(String(beamId).trim().toLowerCase(), name);
    return isRotation ? newPublicKey?.trim() : undefined;
  } catch {
    return undefined;
  }
}

function signedText(key: Omit<EncryptionKey, "signature">): string {
  const { agent, suite, publicKey, createdAt } = key;
  return JSON.stringify(["beam-encryption-key-1", agent, suite, publicKey, createdAt]);
}
