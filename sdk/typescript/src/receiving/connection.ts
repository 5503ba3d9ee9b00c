import type { Account } from "../account/account.js";
import { path } from "../directory/url.js";
import { BeamError, hasCode } from "../errors.js";
import type { Logger } from "../options.js";
import { Backoff, sleep } from "../retry.js";
import { AgentSocket, refusalIn, type Message } from "./socket.js";

/** A socket that lasted this long was sound, so the pauses start short again. */
const STABLE_AFTER_MS = 10_000;

const RECEIPT_TIMEOUT_MS = 20_000;

/** The directory's word that a report is committed. */
export interface Receipt {
  /** Followers will see neither this report nor the rest of its run. */
  dropped?: boolean;
  /** The limit for which it was dropped. */
  limit?: string;
}

export interface ConnectionListener {
  delivered(text: string): void;
  canceled(nonce: string): void;
  resultRefused(nonce: string, refusal: BeamError): void;
  /** The directory will not have this agent's socket, and dialling again cannot cure that. */
  refused(refusal: BeamError): void;
}

/** An agent's socket to its directory, which is opened again whenever it is lost. */
export class Connection {
  readonly #closing = new AbortController();
  /** By run, each of which has one report in flight at most. */
  readonly #awaitingReceipt = new Map<string, (outcome: Receipt | BeamError) => void>();
  #socket?: AgentSocket;

  constructor(
    private readonly account: Account,
    private readonly options: { shared: boolean; logger: Logger },
    private readonly listener: ConnectionListener,
  ) {}

  /** Throws if the first socket cannot be opened. */
  async open(): Promise<void> {
    const socket = await this.#dial();
    this.#keepOpen(socket).catch((error: unknown) => {
      if (!this.#closing.signal.aborted) this.listener.refused(error as BeamError);
    });
  }

  get isOpen(): boolean {
    return this.#socket?.isOpen ?? false;
  }

  /** Asks for no more intents. No socket is opened from then on: it would replace a successor. */
  async drain(): Promise<void> {
    this.#stopDialling();
    await this.#socket?.drain();
  }

  async close(): Promise<void> {
    this.#stopDialling();
    await this.#socket?.close();
  }

  /** False if there is no socket just now. */
  sendResult(frame: string): boolean {
    return this.#socket?.send(`{"type":"result","frame":${frame}}`) ?? false;
  }

  /** Sends a report, which is JSON text: on the socket if there is one, or else as a request. */
  report(nonce: string, run: string, report: string, signal: AbortSignal): Promise<Receipt> {
    const message = `{"type":"progress","nonce":${JSON.stringify(nonce)},${report.slice(1)}`;
    if (!this.#socket?.send(message)) {
      const progress = path`/intents/${nonce}/progress`;
      return this.account.json({ method: "POST", path: progress, body: report, signal });
    }
    return new Promise((resolve, reject) => {
      const settle = (outcome: Receipt | BeamError): void => {
        clearTimeout(timer);
        this.#awaitingReceipt.delete(run);
        if (outcome instanceof BeamError) reject(outcome);
        else resolve(outcome);
      };
      const giveUp = (): void => settle(this.account.directory.http.unreachable("no receipt came"));
      const timer = setTimeout(giveUp, RECEIPT_TIMEOUT_MS);
      this.#awaitingReceipt.set(run, settle);
    });
  }

  #stopDialling(): void {
    this.#closing.abort(new BeamError("CLOSED", "the agent was closed while it connected"));
  }

  async #keepOpen(first: AgentSocket): Promise<never> {
    const { signal } = this.#closing;
    const backoff = new Backoff();
    for (let socket = first; ;) {
      const openedAt = Date.now();
      const loss = await socket.ended;
      for (const settle of this.#awaitingReceipt.values()) settle(loss);
      signal.throwIfAborted();
      if (hasCode(loss, "REPLACED")) throw this.#replaced();
      if (Date.now() - openedAt >= STABLE_AFTER_MS) backoff.reset();
      this.options.logger.warn(`${this.account.id} has lost its connection, and is reconnecting`);
      socket = await this.#redial(backoff);
    }
  }

  async #redial(backoff: Backoff): Promise<AgentSocket> {
    for (let trouble: BeamError | undefined; ;) {
      await sleep(backoff.next(trouble), this.#closing.signal);
      try {
        return await this.#dial();
      } catch (error) {
        if (hasCode(error, "UNAUTHORIZED", "FORBIDDEN", "NOT_FOUND")) throw error;
        trouble = error as BeamError;
      }
    }
  }

  async #dial(): Promise<AgentSocket> {
    const { account, options } = this;
    this.#closing.signal.throwIfAborted();
    const socket = new AgentSocket(account, options.shared, (...heard) => this.#receive(...heard));
    this.#socket = socket;
    try {
      await socket.proven;
      return socket;
    } catch (error) {
      this.#closing.signal.throwIfAborted();
      throw hasCode(error, "UNREACHABLE") ? await this.#explainFailedUpgrade() : error;
    }
  }

  /** The WebSocket standard hides why an upgrade was refused, so the agent's record has to tell. */
  async #explainFailedUpgrade(): Promise<BeamError> {
    const { id, directory } = this.account;
    const record = await directory.lookup(id);
    if (!record) {
      return new BeamError("NOT_FOUND", `${id} is no longer registered: start it anew to register`);
    }
    if (record.suspended) {
      return new BeamError("FORBIDDEN", `${id} is suspended: ask the directory's operator`);
    }
    return new BeamError(
      "UNREACHABLE",
      `${directory.http.url} answers requests but opens no WebSocket: ` +
        "if a proxy is in front of the directory, have it pass upgrades of /ws on",
    );
  }

  #replaced(): BeamError {
    return new BeamError(
      "REPLACED",
      `another process has connected as ${this.account.id}: ` +
        "stop it, or give each of them `shared: true` to make them one pool",
    );
  }

  #receive(message: Message, text: string): void {
    const { type, nonce, run } = message;
    if (type === "intent") {
      this.listener.delivered(text);
    } else if (type === "cancel" && nonce) {
      this.listener.canceled(nonce);
    } else if (type === "progressed" && run) {
      this.#awaitingReceipt.get(run)?.(message);
    } else if (type === "error" && run) {
      this.#awaitingReceipt.get(run)?.(refusalIn(message));
    } else if (type === "error" && nonce) {
      this.listener.resultRefused(nonce, refusalIn(message));
    } else if (type === "error") {
      this.options.logger.warn(`the directory told ${this.account.id}: ${message.error}`);
    }
  }
}
