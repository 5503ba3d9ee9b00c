import { BeamError, hasCode, orNull } from "../errors.js";
import { refuseSealedFiles, upload, type FileSource, type UploadOptions } from "../files.js";
import { checkFlag, checkRange, type Logger } from "../options.js";
import { fits, tooLarge, type Result } from "../payload.js";
import { parseId, parseName } from "../protocol/ids.js";
import { signIntent } from "../protocol/intents.js";
import { fromObject, parseObject, type JsonObject } from "../protocol/json.js";
import { isTransient, retry, sleep, type Patience } from "../retry.js";
import { traceHeaders } from "../tracing.js";
import { Call, type CallContext } from "./call.js";
import type { Route } from "./router.js";
import { SealedCall } from "./sealed-call.js";

const DEFAULT_TIMEOUT_SECONDS = 600;

/** The directory refuses a new frame that is five minutes old. */
const FRAME_LIFETIME_MS = 270_000;

/** How long past a task's deadline to wait for the directory's verdict on it. */
const VERDICT_MARGIN_MS = 5_000;

/** How long an abandoned call may take to tell the directory so. */
const CANCEL_TIMEOUT_MS = 3_000;

/** How long at most a live intent waits for a lookup that is over a rate limit. */
const LIVE_PAUSE_MS = 1_000;

export interface SendOptions {
  /** Seconds until the task ends unanswered: 600, but for mail from `send` as long as it is kept. */
  timeout?: number;
  /** Uploaded, and listed in the payload under `files`. */
  files?: FileSource[];
  /** Fails at once if the recipient or the directory is away, instead of waiting as mail. */
  live?: boolean;
  /**
   * By default it is sealed if the recipient has an encryption key. `true` fails without one.
   * `false` sends it plain, unless a key is pinned for the recipient.
   */
  sealed?: boolean;
  /** The agent that has delegated this intent to the sender. */
  onBehalfOf?: string;
  /** Aborting it abandons the `call` or `send`, and cancels the task if it had been sent. */
  signal?: AbortSignal;
}

/** A signed frame. However often it is sent, it is one task. */
interface Outgoing {
  frame: string;
  nonce: string;
  route: Route;
  sealed: SealedCall | undefined;
  timeout: number | undefined;
  /** The caller's trace context, which every attempt carries. */
  headers: Record<string, string>;
}

/** Signs intents and hands them to the directory. */
export class Sender {
  constructor(
    private readonly context: CallContext,
    private readonly logger: Logger,
  ) {}

  call(to: string, intent: string, payload: object, options: SendOptions): Promise<Result> {
    const timed = { ...options, timeout: options.timeout ?? DEFAULT_TIMEOUT_SECONDS };
    return this.#withTask(to, intent, payload, timed, async (outgoing, call, signal) => {
      if (!options.live) await this.#queue(outgoing, signal);
      const reply = options.live ? await this.#sendLive(outgoing, signal) : null;
      if (reply === null) return call.result({ signal });
      const frame = this.context.account.directory.http.read(reply, parseObject);
      return call.read(frame, outgoing.route.to, signal);
    });
  }

  send(to: string, intent: string, payload: object, options: SendOptions): Promise<Call> {
    const timeout = options.timeout ?? (options.live ? DEFAULT_TIMEOUT_SECONDS : undefined);
    return this.#withTask(to, intent, payload, { ...options, timeout }, async (...task) => {
      const [outgoing, call, signal] = task;
      await (options.live ? this.#startLive(...task) : this.#queue(outgoing, signal));
      return call;
    });
  }

  /** Runs `work` on a new task, and cancels the task if `work` is abandoned or left in doubt. */
  #withTask<T>(
    to: string,
    intent: string,
    payload: object,
    options: SendOptions,
    work: (outgoing: Outgoing, call: Call, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    return this.context.waits.run(options.signal, async (signal) => {
      const outgoing = await this.#sign(to, intent, payload, options, signal);
      const until = options.live ? 0 : deadlineOf(outgoing) + VERDICT_MARGIN_MS;
      const { nonce, route, sealed } = outgoing;
      const call = new Call(this.context, { nonce, route, sealed, until });
      signal.throwIfAborted();
      try {
        return await work(outgoing, call, signal);
      } catch (error) {
        if (signal.aborted || isTransient(error)) {
          // Where this fails too, the task's deadline ends it.
          await call.cancel({ signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) }).catch(() => false);
        }
        throw error;
      }
    });
  }

  async #sign(
    recipient: string,
    intent: string,
    given: object,
    options: SendOptions,
    signal: AbortSignal,
  ): Promise<Outgoing> {
    // Before anything is awaited, since a page's context does not outlast that.
    const headers = traceHeaders();
    const { account, callKeys } = this.context;
    const { timeout, files = [] } = options;
    if (timeout !== undefined) checkRange("timeout", timeout, 0.001, Number.MAX_SAFE_INTEGER);
    const onBehalfOf = options.onBehalfOf && parseId(options.onBehalfOf);
    let payload = fromObject(given, "payload");

    const route = await this.#route(parseName(recipient), options, signal);
    const { from, to, encryptionKey } = route;
    const header = { intent, from, to, nonce: crypto.randomUUID() };
    await this.#attach(files, payload, { signal, sealed: encryptionKey !== undefined });
    let sealed;
    if (encryptionKey) {
      sealed = await SealedCall.begin(header);
      payload = await sealed.seal(encryptionKey, payload);
    } else {
      refuseSealedFiles(payload);
    }

    const { sign } = await account.identity();
    const timestamp = new Date().toISOString();
    const frame = await signIntent({ ...header, onBehalfOf, payload, timestamp }, sign);
    if (!fits(frame)) throw tooLarge("an intent", !!sealed, "send what is large as `files`");
    await sealed?.save(callKeys, route.recipient);
    return { frame, nonce: header.nonce, route, sealed, timeout, headers };
  }

  /** Mail waits for a lookup that fails, since without it nobody knows whether to seal. */
  async #route(name: string, options: SendOptions, signal: AbortSignal): Promise<Route> {
    const { account, router } = this.context;
    const sealed = checkFlag("sealed", options.sealed);
    // An agent that has not started is told so, and not what its lookup has come to.
    await account.identity();
    const find = () => router.route(name, sealed, signal);
    if (!options.live) return retry(find, this.#patience(name, options, signal));
    return find().catch(async (error: unknown) => {
      // Neither a lost connection nor a rate limit says that the directory is away.
      if (!hasCode(error, "UNREACHABLE", "RATE_LIMITED")) throw error;
      await sleep(Math.min(1000 * (error.retryAfter ?? 0), LIVE_PAUSE_MS), signal);
      return find();
    });
  }

  async #attach(files: FileSource[], payload: JsonObject, options: UploadOptions): Promise<void> {
    if (files.length === 0) return;
    const listed = payload.get("files") ?? [];
    if (!Array.isArray(listed)) {
      const cure = "rename it, since the option `files` lists its files there";
      throw new BeamError("INVALID_PAYLOAD", `payload.files is no array: ${cure}`);
    }
    for (const source of files) {
      listed.push(fromObject(await upload(this.context.account, source, options), "a file"));
    }
    payload.set("files", listed);
  }

  #patience(to: string, timed: { timeout?: number }, signal: AbortSignal): Patience {
    return {
      until: Math.min(deadlineOf(timed), Date.now() + FRAME_LIFETIME_MS),
      signal,
      onDelay: ({ message }) => this.logger.warn(`still trying to send to ${to}: ${message}`),
    };
  }

  async #queue(outgoing: Outgoing, signal: AbortSignal): Promise<void> {
    const { frame: body, timeout, route, headers } = outgoing;
    // No signal cuts a request short, or the cancel that follows could overtake it.
    const request = {
      method: "POST",
      path: "/intents",
      query: { timeout },
      headers,
      body,
    } as const;
    const post = () => this.context.account.directory.http.text({ ...request, timeoutMs: 10_000 });
    await retry(post, this.#patience(route.to, outgoing, signal));
    signal.throwIfAborted();
  }

  /** The result frame, or `null` if the connection was lost and the task goes on. */
  async #sendLive(outgoing: Outgoing, signal: AbortSignal): Promise<string | null> {
    const { frame, timeout, headers } = outgoing;
    const post = (): Promise<string> =>
      this.context.account.directory.http.text({
        method: "POST",
        path: "/intents/send",
        query: { timeout },
        headers,
        body: frame,
        timeoutMs: (timeout ?? Infinity) * 1000 + VERDICT_MARGIN_MS,
        signal,
      });
    const postTwice = async (): Promise<string> => (await orNull(post(), "UNREACHABLE")) ?? post();
    return orNull(postTwice(), "IN_PROGRESS");
  }

  /** The only reply to a live intent is its result, so its status must tell when it has set off. */
  async #startLive(outgoing: Outgoing, call: Call, signal: AbortSignal): Promise<void> {
    const reply = this.context.waits.run(undefined, (untilClose) =>
      this.#sendLive(outgoing, untilClose),
    );
    const replied = reply.then(() => true);
    for (let pause = 5; ; pause = Math.min(pause * 2, 500)) {
      if (await Promise.race([replied, sleep(pause, signal)])) return;
      if (await Promise.race([replied, orNull(call.status({ signal }), "NOT_FOUND")])) return;
    }
  }
}

function deadlineOf({ timeout = Infinity }: { timeout?: number }): number {
  return Date.now() + timeout * 1000;
}
