import type { Payload, Result } from "../payload.js";
import type { Call } from "./call.js";
import type { Sender, SendOptions } from "./sender.js";

/** The intent that carries one turn, as the published clients name it. */
const CONVERSATION = "conversation.message";

export interface TurnOptions extends SendOptions {
  /** Data that goes with the message. */
  context?: Payload;
  /** Such as `de`. */
  language?: string;
}

/** A conversation: `conversation.message` intents that all carry one `threadId`. */
export class Thread {
  readonly #sender: Sender;

  /** @internal */
  constructor(
    sender: Sender,
    /** The other agent's ID or address. */
    readonly to: string,
    /** What it sees as `threadId`. */
    readonly id: string,
  ) {
    this.#sender = sender;
  }

  /** Takes a turn, and returns the other agent's, whose text is `message`. */
  say(message: string, options: TurnOptions = {}): Promise<Result> {
    return this.#sender.call(this.to, CONVERSATION, this.#turn(message, options), options);
  }

  /** The same, for an answer that is followed as it is written. */
  send(message: string, options: TurnOptions = {}): Promise<Call> {
    return this.#sender.send(this.to, CONVERSATION, this.#turn(message, options), options);
  }

  #turn(message: string, { context, language }: TurnOptions): Payload {
    return { message, context, language, threadId: this.id };
  }
}
