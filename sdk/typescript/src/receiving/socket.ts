import { platform } from "#platform";
import type { Account } from "../account/account.js";
import { BeamError } from "../errors.js";
import { MAX_MESSAGE_BYTES } from "../payload.js";
import type { Socket } from "../platform/platform.js";
import { waitAtMost } from "../retry.js";

const OPENING_TIMEOUT_MS = 15_000;
const DRAINING_TIMEOUT_MS = 5_000;
const CLOSING_TIMEOUT_MS = 5_000;

/** A socket that is silent from one ping to the next is taken to be dead. */
const PING_INTERVAL_MS = 20_000;

/** The fields of the directory's messages that are read here. Which are there depends on `type`. */
export interface Message {
  type?: string;
  challenge?: string;
  nonce?: string;
  run?: string;
  error?: string;
  errorCode?: string;
  dropped?: boolean;
  limit?: string;
}

export function refusalIn(message: Message): BeamError {
  return new BeamError(String(message.errorCode), String(message.error));
}

/** One WebSocket, from its signed hello to its close. No key or token is ever sent on it. */
export class AgentSocket {
  /** Resolves once the directory hands this socket the agent's intents. */
  readonly proven: Promise<void>;
  /** Resolves with the reason for its end. */
  readonly ended: Promise<BeamError>;

  readonly #socket: Socket;
  #state: "opening" | "greeted" | "proven" | "ended" = "opening";
  #timer: ReturnType<typeof setTimeout>;
  #wasHeard = true;
  #onDraining?: () => void;
  #onProven!: () => void;
  #onEnded!: (why: BeamError) => void;

  constructor(
    private readonly account: Account,
    shared: boolean,
    private readonly onMessage: (message: Message, text: string) => void,
  ) {
    this.ended = new Promise((resolve) => (this.#onEnded = resolve));
    this.proven = new Promise((resolve, reject) => {
      this.#onProven = resolve;
      void this.ended.then(reject);
    });

    const query = new URLSearchParams({ beamId: account.id, maxFrame: `${MAX_MESSAGE_BYTES}` });
    if (shared) query.set("shared", "1");
    const url = `${account.directory.http.url.replace("http", "ws")}/ws?${query}`;
    this.#socket = platform.openSocket(url);
    this.#socket.addEventListener("message", ({ data }) => this.#receive(String(data)));
    this.#socket.addEventListener("error", () => this.#lose("its WebSocket failed"));
    this.#socket.addEventListener("close", () => this.#lose("its WebSocket has closed"));
    this.#timer = setTimeout(() => this.#lose("its WebSocket does not open"), OPENING_TIMEOUT_MS);
  }

  get isOpen(): boolean {
    return this.#state === "proven";
  }

  /** False if the socket is not proven, or has ended. */
  send(message: string): boolean {
    if (this.isOpen) this.#socket.send(message);
    return this.isOpen;
  }

  /** Has further intents go elsewhere, and resolves once those on their way have come. */
  async drain(): Promise<void> {
    if (!this.send('{"type":"drain"}')) return this.close();
    const answered = new Promise<void>((resolve) => (this.#onDraining = resolve));
    await waitAtMost(DRAINING_TIMEOUT_MS, Promise.race([answered, this.ended]));
  }

  /** Waits for the directory to close its side, which shows that it has read all that was sent. */
  async close(): Promise<void> {
    this.#socket.close();
    await waitAtMost(CLOSING_TIMEOUT_MS, this.ended);
    this.#lose("its WebSocket has closed");
  }

  #receive(text: string): void {
    if (this.#state === "ended") return;
    this.#wasHeard = true;
    const message = parse(text);
    const isRefusal = message.type === "error" && !message.nonce;
    if (message.type === "connected") {
      this.#greet(message).catch((error: unknown) => this.#end(error as BeamError));
    } else if (message.type === "draining") {
      this.#onDraining?.();
    } else if (isRefusal && (this.#state !== "proven" || message.errorCode === "REPLACED")) {
      this.#end(refusalIn(message));
    } else {
      this.onMessage(message, text);
    }
  }

  /** The first greeting has the challenge, and the second answers the hello that signs it. */
  async #greet({ challenge }: Message): Promise<void> {
    if (this.#state === "opening") {
      this.#state = "greeted";
      this.#socket.send(await this.account.signBody({ type: "connected", challenge }));
    } else if (this.#state === "greeted") {
      this.#state = "proven";
      this.#schedulePing();
      this.#onProven();
    }
  }

  #schedulePing(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (!this.#wasHeard) return this.#lose("its WebSocket has gone silent");
      this.#wasHeard = false;
      this.send('{"type":"ping"}');
      this.#schedulePing();
    }, PING_INTERVAL_MS);
  }

  #lose(why: string): void {
    this.#end(this.account.directory.http.unreachable(why));
  }

  #end(why: BeamError): void {
    if (this.#state === "ended") return;
    this.#state = "ended";
    clearTimeout(this.#timer);
    this.#socket.close();
    this.#socket.terminate?.();
    this.#onEnded(why);
  }
}

function parse(text: string): Message {
  try {
    return Object(JSON.parse(text)) as Message;
  } catch {
    return {};
  }
}
