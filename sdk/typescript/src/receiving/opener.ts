import type { Account } from "../account/account.js";
import type { RecordCache } from "../directory/record-cache.js";
import { Failure, hasCode } from "../errors.js";
import type { Logger } from "../options.js";
import { addressBehind, isAddress, parseName, pinnedName } from "../protocol/ids.js";
import type { JsonObject } from "../protocol/json.js";
import { isSealed, keyOf, openEnvelope } from "../sealing/envelope.js";
import { isKey } from "../sealing/hpke.js";
import type { Keyring } from "../sealing/keyring.js";
import type { Pins } from "../sealing/pins.js";
import { toIntent, type Arrival, type Intent } from "./intent.js";
import type { SealedReply } from "./sealed-reply.js";

/** An intent that the program may see, and how to answer it if it was sealed. */
export interface Opened {
  intent: Intent;
  sealed?: SealedReply;
}

export interface OpenerContext {
  account: Account;
  records: RecordCache;
  pins: Pins;
  keyring: Keyring;
  isSealed: boolean;
  logger: Logger;
}

/** Lets only sealed intents through to a sealed agent, and only plain ones to any other. */
export class Opener {
  constructor(private readonly context: OpenerContext) {}

  get isSealed(): boolean {
    return this.context.isSealed;
  }

  /** Throws a `Failure` to answer with, in plain. After another error the intent may come again. */
  async open(arrival: Arrival, signal?: AbortSignal): Promise<Opened> {
    const { account, logger } = this.context;
    if (!this.isSealed && !isSealed(arrival.payload)) {
      return { intent: toIntent(account, arrival, arrival.payload, false) };
    }
    try {
      const { payload, sealed } = await this.#unseal(arrival, signal);
      return { intent: toIntent(account, arrival, payload, true), sealed };
    } catch (error) {
      if (error instanceof Failure) {
        logger.warn(`${account.id} has refused an intent of ${arrival.sender}: ${error.message}`);
      }
      throw error;
    }
  }

  async #unseal(
    arrival: Arrival,
    signal?: AbortSignal,
  ): Promise<{ payload: JsonObject; sealed: SealedReply }> {
    const { keyring } = this.context;
    const { payload: envelope, intent, nonce, origin } = arrival;
    if (!isSealed(envelope)) {
      const cure = "send it with a Beam SDK or `beam-directory`, which seal it";
      throw new Failure("SEALING_REQUIRED", `this agent takes only sealed intents: ${cure}`);
    }
    if (!this.isSealed) {
      const cure = "ask its owner to start it as `sealed`, or to withdraw its encryption key";
      throw unopened(`this agent runs without \`sealed\`: ${cure}`);
    }
    await this.#checkParties(arrival, signal);

    const key = await keyring.find(keyOf(envelope) ?? "");
    if (!key) throw unopened("it is sealed to a key that this agent does not have. Send it again");
    const binding = { ...origin.written, intent, nonce };
    const content = await openEnvelope(key, binding, ["intent"], envelope);
    const [replyKey, payload] = [content?.get("replyKey"), content?.get("payload")];
    if (!isKey(replyKey) || !(payload instanceof Map)) {
      throw unopened("it is damaged, or was sealed for another task");
    }
    await this.#checkPin(arrival, signal);
    return { payload, sealed: { ...binding, replyKey } };
  }

  async #checkParties({ origin, signed }: Arrival, signal?: AbortSignal): Promise<void> {
    if (!signed) throw unopened("its sender has not signed it");
    const [from, to] = [parseName(origin.written.from), parseName(origin.written.to)];
    const remoteAddress = addressBehind(origin.senderId);
    if (remoteAddress && from !== remoteAddress) {
      throw unopened("a sender at another directory must sign its address as `from`");
    }
    if (!(await this.#isOwnName(to, signal))) throw unopened("it is signed for another agent");
  }

  async #isOwnName(name: string, signal?: AbortSignal): Promise<boolean> {
    const { account, records } = this.context;
    if (!isAddress(name)) return name === account.id;
    if (name === account.address) return true;
    records.forget(account.id);
    return name === (await records.ownAddress(signal));
  }

  async #checkPin({ sender, origin }: Arrival, signal?: AbortSignal): Promise<void> {
    try {
      await this.context.pins.checkSender(pinnedName(sender), origin.senderKey, signal);
    } catch (error) {
      if (!hasCode(error, "KEY_CHANGED")) throw error;
      throw new Failure(error.code, `at ${this.context.account.id}, ${error.message}`);
    }
  }
}

function unopened(why: string): Failure {
  return new Failure("SEALING_FAILED", `the sealed intent cannot be opened: ${why}`);
}
