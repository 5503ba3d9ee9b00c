import type { Account } from "../account/account.js";
import { BeamError, Failure, messageOf } from "../errors.js";
import type { Logger } from "../options.js";
import type { JsonObject } from "../protocol/json.js";
import type { SealingFolder } from "../sealing/folder.js";
import { isKey } from "../sealing/hpke.js";
import { TaskKeys } from "../sealing/task-keys.js";
import { readDelivery, type Intent } from "./intent.js";
import type { Opener } from "./opener.js";
import { postResult, signFailure, type Reply } from "./results.js";
import type { SealedReply } from "./sealed-reply.js";

/** The Rust client also notes plain intents, with no key. */
type ReplyEntry = Omit<SealedReply, "nonce" | "replyKey"> & { replyKey: string | null };

const FIELDS = ["replyKey", "from", "to", "intent"] as const;

/**
 * Intents from polls and webhooks. The program answers those by nonce, perhaps in another process,
 * so the reply key of a sealed one is stored.
 */
export class Intake {
  readonly #replies: TaskKeys<ReplyEntry>;

  constructor(
    private readonly account: Account,
    private readonly opener: Opener,
    folder: SealingFolder,
    private readonly logger: Logger,
  ) {
    this.#replies = new TaskKeys<ReplyEntry>(folder, "replies", isEntry, logger);
  }

  /** Verifies and opens a delivery. One that is refused is answered, and its `Failure` thrown. */
  async take(delivery: JsonObject): Promise<Intent> {
    const arrival = await readDelivery(this.account, delivery);
    const { intent, sealed } = await this.opener.open(arrival).catch(async (error: unknown) => {
      if (error instanceof Failure) await this.#refuse(arrival.nonce, error);
      throw error;
    });
    if (sealed) await this.#remember(sealed);
    return intent;
  }

  /** How to answer the intent of this nonce. A sealed agent never answers in plain. */
  async replyTo(given: string): Promise<Reply> {
    const nonce = given.trim();
    // Also in a process that is not `sealed`: another one may have read the intent.
    const entry = await this.#replies.get(nonce);
    if (entry?.replyKey) return { nonce, sealed: { ...entry, replyKey: entry.replyKey, nonce } };
    if (!this.opener.isSealed) return { nonce };
    throw new BeamError(
      "SEALING_FAILED",
      `the key that seals the answer to ${nonce} is not here: ` +
        "answer in the process that read the intent, or give both the same `sealingDir`",
    );
  }

  /** The first key stands, or a second intent with the nonce would get the answer to the first. */
  async #remember({ nonce, ...entry }: SealedReply): Promise<void> {
    await this.#replies.add(nonce, entry);
    const stored = await this.#replies.get(nonce);
    if (FIELDS.every((field) => stored?.[field] === entry[field])) return;
    throw new BeamError("UNVERIFIED", "an intent cannot be trusted: another has had its nonce");
  }

  async #refuse(nonce: string, refusal: Failure): Promise<void> {
    try {
      await postResult(this.account, nonce, await signFailure(this.account, { nonce }, refusal));
    } catch (error) {
      this.logger.warn(`the refusal of task ${nonce} was not delivered: ${messageOf(error)}`);
    }
  }
}

function isEntry({ replyKey, from, to, intent }: Partial<ReplyEntry>): boolean {
  const hasBinding = [from, to, intent].every((field) => typeof field === "string");
  return hasBinding && (replyKey === null || isKey(replyKey));
}
