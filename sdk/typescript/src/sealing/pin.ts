// What is remembered of one other agent's keys.

import type { AgentRecord } from "../directory/records.js";
import { isKey } from "./hpke.js";

const MAX_FORMER_KEYS = 16;

/** The keys that another agent is known to have. */
export interface Pin {
  /** Its Beam ID or its address. */
  name: string;
  identityKey: string;
  /** The newest that was seen. */
  encryptionKey?: { publicKey: string; createdAt: string };
  /** Identity keys that were pinned before, the newest first. Their mail may still come. */
  formerKeys?: { publicKey: string; replacedAt: string }[];
}

export function pinOf(
  name: string,
  { publicKey: identityKey, encryptionKey: key }: AgentRecord,
): Pin {
  const encryptionKey = key && { publicKey: key.publicKey, createdAt: key.createdAt };
  return { name, identityKey, ...(encryptionKey && { encryptionKey }) };
}

/** The pin after a succession of identity keys, of which its own is the first. */
export function movedOn(pin: Pin, keys: string[]): Pin {
  const [identityKey, ...replaced] = keys.toReversed();
  if (!identityKey || replaced.length === 0) return pin;
  const replacedAt = new Date().toISOString();
  const former = [
    ...replaced.map((publicKey) => ({ publicKey, replacedAt })),
    ...(pin.formerKeys ?? []),
  ];
  return { ...pin, identityKey, formerKeys: former.slice(0, MAX_FORMER_KEYS) };
}

export function isSamePin(one: Pin | undefined, other: Pin | undefined): boolean {
  return (
    one?.identityKey === other?.identityKey && isSameKey(one?.encryptionKey, other?.encryptionKey)
  );
}

export function isSameKey(one: Pin["encryptionKey"], other: Pin["encryptionKey"]): boolean {
  return one?.publicKey === other?.publicKey && one?.createdAt === other?.createdAt;
}

export function isPin({
  name,
  identityKey,
  encryptionKey: key,
  formerKeys,
}: Partial<Pin>): boolean {
  const hasNames = typeof name === "string" && typeof identityKey === "string";
  const hasList = !formerKeys || (Array.isArray(formerKeys) && formerKeys.every(Boolean));
  return hasNames && hasList && (!key || (isKey(key.publicKey) && Date.parse(key.createdAt) > 0));
}
