/// <reference lib="esnext.disposable" preserve="true" />

import { platform } from "#platform";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { Delegations, Rules } from "./account/access.js";
import { Account } from "./account/account.js";
import { Domain } from "./account/domain.js";
import { openIdentity } from "./account/identity.js";
import { Keys } from "./account/keys.js";
import { register } from "./account/registration.js";
import { Directory } from "./directory/directory.js";
import { find, type FindOptions } from "./directory/find.js";
import { Http } from "./directory/http.js";
import { RecordCache } from "./directory/record-cache.js";
import type { AgentRecord, FoundAgent, Profile } from "./directory/records.js";
import { parseDirectoryUrl, path } from "./directory/url.js";
import { BeamError, messageOf } from "./errors.js";
import { upload, type BeamFile, type FileSource, type UploadOptions } from "./files.js";
import { checkFlag, checkRange, LONGEST_WAIT, type AgentOptions, type Logger } from "./options.js";
import type { Payload, Result } from "./payload.js";
import { parseId, parseName } from "./protocol/ids.js";
import { Inbox } from "./receiving/inbox.js";
import { Intake } from "./receiving/intake.js";
import { Opener } from "./receiving/opener.js";
import { validated, type Handler } from "./receiving/task.js";
import { Webhook } from "./receiving/webhook.js";
import { Worker, type WorkerOptions } from "./receiving/worker.js";
import type { Pin } from "./sealing/pin.js";
import { Sealing } from "./sealing/sealing.js";
import { Call, type CallContext } from "./sending/call.js";
import { Router } from "./sending/router.js";
import { callKeysIn } from "./sending/sealed-call.js";
import { Sender, type SendOptions } from "./sending/sender.js";
import { Thread } from "./sending/thread.js";
import { loadTracing } from "./tracing.js";
import { Waits } from "./waits.js";

/**
 * One agent at one directory. It calls other agents, and answers them with its handlers.
 *
 * @example
 * const agent = new Agent("greeter@beam.directory");
 * agent.on("greet", (task) => `Hello, ${task.sender}!`);
 * await agent.start();
 */
export class Agent implements AsyncDisposable {
  /** The agent's Beam ID. */
  readonly id: string;
  /** The directory's URL. It holds no secret. */
  readonly url: string;

  readonly inbox: Inbox;
  readonly webhook: Webhook;
  readonly rules: Rules;
  readonly delegations: Delegations;
  readonly keys: Keys;
  readonly domain: Domain;

  /**
   * Resolves when the agent has been closed. Rejects if the directory has ended its connection for
   * good, as when another process has taken its place; unless that is caught, it ends this process.
   */
  readonly closed: Promise<void>;

  readonly #options: AgentOptions;
  readonly #workerOptions: WorkerOptions;
  readonly #graceMs: number;
  readonly #logger: Logger;
  readonly #account: Account;
  readonly #sealing: Sealing;
  readonly #calling: CallContext;
  readonly #sender: Sender;
  readonly #opener: Opener;
  readonly #waits = new Waits();
  readonly #handlers = new Map<string, Handler>();
  #registering?: Promise<void>;
  #listening?: Promise<void>;
  #closing?: Promise<void>;
  #worker?: Worker;
  #ignoreSignals?: () => void;
  #settleClosed!: (refusal?: BeamError) => void;

  /** Checks the ID and the options. Nothing is read or sent before `start`. */
  constructor(id: string, options: AgentOptions = {}) {
    const { shared = false, concurrency = 64, lease = 60, shutdownGrace = 30 } = options;
    this.id = parseId(id);
    this.url = parseDirectoryUrl(
      options.url ?? platform.variable("BEAM_URL") ?? platform.defaultUrl(),
    );
    this.#options = options;
    this.#logger = options.logger ?? console;
    this.#graceMs = 1000 * checkRange("shutdownGrace", shutdownGrace, 0, LONGEST_WAIT);
    this.#workerOptions = {
      shared,
      concurrency: checkRange("concurrency", concurrency, 1, 65_536),
      lease: checkRange("lease", lease, 5, 3600),
      logger: this.#logger,
    };

    const account = new Account(this.id, new Directory(new Http(this.url)));
    const [waits, logger] = [this.#waits, this.#logger];
    this.#account = account;
    this.#sealing = new Sealing(account, options, logger);
    const { folder, pins, keyring, isSealed } = this.#sealing;
    const records = new RecordCache(account, waits);

    const router = new Router(account, records, pins);
    this.#calling = { account, waits, router, pins, callKeys: callKeysIn(folder, logger) };
    this.#sender = new Sender(this.#calling, logger);

    this.#opener = new Opener({ account, records, pins, keyring, isSealed, logger });
    const intake = new Intake(account, this.#opener, folder, logger);
    this.inbox = new Inbox(account, intake, waits, logger);
    this.webhook = new Webhook(account, intake);

    this.rules = new Rules(account, logger);
    this.delegations = new Delegations(account);
    this.keys = new Keys(account, this.#sealing);
    this.domain = new Domain(account);
    this.closed = new Promise((resolve, reject) => {
      this.#settleClosed = (refusal) => (refusal ? reject(refusal) : resolve());
    });
  }

  /** The agent's name at every directory, once it has started and if its org federates. */
  get address(): string | undefined {
    return this.#account.address;
  }

  /** Makes an agent and starts it. */
  static async start(id: string, options?: AgentOptions): Promise<Agent> {
    return new Agent(id, options).start();
  }

  /**
   * Loads or makes the identity, registers, and connects if there are handlers. If it fails, it may
   * be called again.
   */
  async start(): Promise<this> {
    if (this.#closing)
      throw new BeamError("CLOSED", `${this.id} has been closed: make a new Agent`);
    this.#registering ??= this.#register().catch((error: unknown) => {
      this.#registering = undefined;
      throw error;
    });
    await this.#registering;
    // An agent that only calls opens no socket, which would be handed the agent's intents.
    if (this.#handlers.size > 0 && !this.#closing) await (this.#listening ??= this.#listen());
    return this;
  }

  /** Answers the intents of this name, or for `*` those that have no handler of their own. */
  on<P = Payload>(intent: string, handler: Handler<P>): this;
  /** The same for the payloads that pass a schema of Zod, Valibot or another Standard Schema. */
  on<P>(intent: string, schema: StandardSchemaV1<unknown, P>, handler: Handler<P>): this;
  on(intent: string, second: Handler | StandardSchemaV1, third?: Handler<unknown>): this {
    const handler = third ? validated(second as StandardSchemaV1, third) : second;
    if (typeof handler !== "function") throw new TypeError("a handler must be a function");
    this.#handlers.set(intent, handler);
    if (this.#registering && !this.#listening && !this.#closing) {
      // The first handler of an agent that has started.
      this.start().catch((error: unknown) => {
        this.#logger.error(`${this.id} is not receiving: ${messageOf(error)}`);
      });
    }
    return this;
  }

  /** Sends an intent, and returns its result. An abandoned call cancels its task. */
  call<R = Result>(
    to: string,
    intent: string,
    payload: object = {},
    options: SendOptions = {},
  ): Promise<R> {
    return this.#sender.call(to, intent, payload, options) as Promise<R>;
  }

  /** Sends an intent, and returns once the directory has it. */
  send<R = Result>(
    to: string,
    intent: string,
    payload: object = {},
    options: SendOptions = {},
  ): Promise<Call<R>> {
    return this.#sender.send(to, intent, payload, options) as Promise<Call<R>>;
  }

  /** The task of this nonce, which the agent has sent or been sent, perhaps in another process. */
  follow<R = Result>(nonce: string): Call<R> {
    return new Call(this.#calling, { nonce: nonce.trim(), until: Infinity });
  }

  /** Begins a conversation, or with the `id` of an earlier one, goes on with that. */
  thread(to: string, id: string = crypto.randomUUID()): Thread {
    return new Thread(this.#sender, parseName(to), id);
  }

  /** Other agents that suit a need, which is in plain words. The best comes first. */
  find(need: string, options: FindOptions = {}): Promise<FoundAgent[]> {
    return find(this.#account.readPublic, this.id, need, options);
  }

  /** The agent with this ID or address, if there is one. */
  async lookup(name: string): Promise<AgentRecord | null> {
    return this.#account.directory.lookup(parseName(name), this.#account.readPublic);
  }

  /**
   * Pins the keys that the directory now gives for an agent, after KEY_CHANGED. That is to believe
   * the directory, so compare what this returns with what the agent's owner says.
   */
  async acceptKeys(name: string): Promise<Pin> {
    return this.#calling.router.acceptKeys(parseName(name));
  }

  /** Stores a file at the directory, to be listed under `files` in a payload or a result. */
  async upload(source: FileSource, options: UploadOptions = {}): Promise<BeamFile> {
    const sealed = checkFlag("sealed", options.sealed) ?? this.#options.sealed;
    return upload(this.#account, source, { ...options, sealed });
  }

  /** Changes the fields that are given. `null` clears one. */
  updateProfile(changes: {
    [Field in keyof Profile]: Profile[Field] | null;
  }): Promise<AgentRecord> {
    const profile = path`/agents/${this.id}/profile`;
    return this.#account.json({ method: "PATCH", path: profile, body: changes });
  }

  /** Closes the agent, and removes it from the directory. Only its key can register the ID anew. */
  async delete(): Promise<void> {
    await this.close();
    await this.#account.text({ method: "DELETE", path: path`/agents/${this.id}`, scope: "full" });
  }

  /**
   * Finishes the tasks that it has been handed, while new ones go elsewhere or wait. Then it
   * disconnects, and cancels the tasks of pending `call`s. Those from `send` go on.
   */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #register(): Promise<void> {
    // First, so that a wrong URL leaves no identity file behind.
    await this.#account.directory.publicKey();
    await this.#sealing.checkFolder();
    await loadTracing();
    const { displayName, description, examples, logoUrl, website, visibility } = this.#options;
    const intents = [...this.#handlers.keys()].filter((intent) => intent !== "*");
    await register(this.#account, await openIdentity(this.id, this.#options.identity), {
      displayName,
      description,
      capabilities: this.#options.capabilities ?? (intents.length > 0 ? intents : undefined),
      examples,
      logoUrl,
      website,
      visibility,
      invitation: this.#options.invitation?.trim(),
    });
    if (this.#sealing.isSealed) await this.#sealing.keyring.publish();
  }

  async #listen(): Promise<void> {
    const worker = new Worker(
      this.#account,
      this.#opener,
      this.#handlers,
      this.#workerOptions,
      (refusal) => {
        this.#closing ??= this.#close(refusal);
      },
    );
    this.#worker = worker;
    if (this.#options.handleSignals ?? true) {
      this.#ignoreSignals = platform.onTermination(() => this.close());
    }
    try {
      await worker.open();
    } catch (error) {
      this.#ignoreSignals?.();
      this.#listening = undefined;
      throw error;
    }
  }

  async #close(refusal?: BeamError): Promise<void> {
    // Handlers first, since they may be waiting for calls of their own.
    await this.#worker?.close(this.#graceMs);
    await this.#waits.close();
    this.#ignoreSignals?.();
    this.#settleClosed(refusal);
  }
}
