import type { Account } from "../account/account.js";
import { BeamError } from "../errors.js";
import { asFile, BeamFile } from "../files.js";
import type { Payload } from "../payload.js";
import { verifyDelivery, type VerifiedIntent } from "../protocol/intents.js";
import { toValue, type JsonObject } from "../protocol/json.js";

/** How far a signed time may be from the clock of whoever checks it. */
export const REPLAY_WINDOW_MS = 5 * 60_000;

/** An intent that was addressed to this agent, and has been verified. */
export interface Intent<P = Payload> {
  /** What is asked for. */
  readonly intent: string;
  readonly payload: P;
  /** The files that the payload lists under `files`. */
  readonly files: BeamFile[];
  /** The agent that asks: its Beam ID, or its address if it wrote from or to one. */
  readonly sender: string;
  /** The agent that has delegated this intent to the sender. */
  readonly onBehalfOf: string | undefined;
  /** False if the sender proved itself to the directory instead of signing. */
  readonly signed: boolean;
  /** Whether it came sealed. Its progress, its result and their files then go sealed. */
  readonly sealed: boolean;
  /** Names the task. Mail can come more than once, always with the same nonce. */
  readonly nonce: string;
  /** When the sender made it, which for mail can be days ago. */
  readonly sentAt: Date;
  /** When the directory stops waiting for the answer. */
  readonly deadline: Date | undefined;
  /** The sender's span, in W3C Trace Context. No signature covers it. */
  readonly traceparent: string | undefined;
}

/** An intent that has been verified, and not yet opened. */
export interface Arrival extends Omit<Intent<JsonObject>, "files" | "sealed"> {
  readonly origin: Pick<VerifiedIntent, "senderKey" | "written"> & { senderId: string };
}

/** Verifies a delivery, whether a socket, a poll or a webhook brought it. */
export async function readDelivery(account: Account, message: JsonObject): Promise<Arrival> {
  const directoryKey = await account.directory.publicKey();
  const delivery = await verifyDelivery(message, account.id, directoryKey);
  const { intent, sender, senderId, deliveredAt, deadline } = delivery;
  if (!isRecent(deliveredAt.getTime())) {
    throw new BeamError(
      "UNVERIFIED",
      "an intent's time is over five minutes from this machine's: check its clock",
    );
  }
  const traceparent = message.get("traceparent");
  return {
    intent: intent.intent,
    payload: intent.payload,
    sender,
    onBehalfOf: intent.onBehalfOf,
    signed: intent.signed,
    nonce: intent.nonce,
    sentAt: new Date(intent.timestamp),
    deadline,
    traceparent: typeof traceparent === "string" ? traceparent : undefined,
    origin: { senderId, senderKey: intent.senderKey, written: intent.written },
  };
}

/** The intent as the program gets it. `content` is its payload, or what was sealed in that. */
export function toIntent(
  account: Account,
  { intent, sender, onBehalfOf, signed, nonce, sentAt, deadline, traceparent }: Arrival,
  content: JsonObject,
  sealed: boolean,
): Intent {
  const payload = toValue(content) as Payload;
  const listed: unknown[] = Array.isArray(payload.files) ? payload.files : [];
  const files = listed.map((it) => asFile(account, it)).filter((it) => it instanceof BeamFile);
  const header = { intent, sender, onBehalfOf, signed, nonce, sentAt, deadline, traceparent };
  return { ...header, payload, files, sealed };
}

export function isRecent(time: number): boolean {
  return Math.abs(Date.now() - time) <= REPLAY_WINDOW_MS;
}
