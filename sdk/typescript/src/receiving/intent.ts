import type { Account } from "../account/account.js";
import { BeamError } from "../errors.js";
import { asFile, BeamFile } from "../files.js";
import type { Payload } from "../payload.js";
import { verifyDelivery } from "../protocol/intents.js";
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
  /** The Beam ID of the agent that asks. */
  readonly sender: string;
  /** The agent that has delegated this intent to the sender. */
  readonly onBehalfOf: string | undefined;
  /** False if the sender proved itself to the directory instead of signing. */
  readonly signed: boolean;
  /** Names the task. Mail can come more than once, always with the same nonce. */
  readonly nonce: string;
  /** When the sender made it, which for mail can be days ago. */
  readonly sentAt: Date;
  /** When the directory stops waiting for the answer. */
  readonly deadline: Date | undefined;
  /** The sender's span, in W3C Trace Context. No signature covers it. */
  readonly traceparent: string | undefined;
}

/** Verifies a delivery, whether a socket, a poll or a webhook brought it. */
export async function readDelivery(account: Account, message: JsonObject): Promise<Intent> {
  const directoryKey = await account.directory.publicKey();
  const { intent, deliveredAt, deadline } = await verifyDelivery(message, account.id, directoryKey);
  if (!isRecent(deliveredAt.getTime())) {
    throw new BeamError(
      "UNVERIFIED",
      "an intent's time is over five minutes from this machine's: check its clock",
    );
  }
  const payload = toValue(intent.payload) as Payload;
  const listed: unknown[] = Array.isArray(payload.files) ? payload.files : [];
  const traceparent = message.get("traceparent");
  return {
    intent: intent.intent,
    payload,
    files: listed.map((entry) => asFile(account, entry)).filter((it) => it instanceof BeamFile),
    sender: intent.from,
    onBehalfOf: intent.onBehalfOf,
    signed: intent.signed,
    nonce: intent.nonce,
    sentAt: new Date(intent.timestamp),
    deadline,
    traceparent: typeof traceparent === "string" ? traceparent : undefined,
  };
}

export function isRecent(time: number): boolean {
  return Math.abs(Date.now() - time) <= REPLAY_WINDOW_MS;
}
