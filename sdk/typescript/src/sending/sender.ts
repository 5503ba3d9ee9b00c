import type { Account } from "../account/account.js";
import { BeamError, orNull } from "../errors.js";
import { upload, type FileSource } from "../files.js";
import { checkRange, type Logger } from "../options.js";
import { fits, MAX_MESSAGE_BYTES, type Result } from "../payload.js";
import { parseId } from "../protocol/ids.js";
import { signIntent } from "../protocol/intents.js";
import { fromObject, parseObject } from "../protocol/json.js";
import { isTransient, retry, sleep } from "../retry.js";
import { traceHeaders } from "../tracing.js";
import { Call } from "./call.js";
import { readResult } from "./outcome.js";
import type { Waits } from "../waits.js";

const DEFAULT_TIMEOUT_SECONDS = 600;

/** The directory refuses a new frame that is five minutes old. */
const FRAME_LIFETIME_MS = 270_000;

/** How long past a task's deadline to wait for the directory's verdict on it. */
const VERDICT_MARGIN_MS = 5_000;

/** How long an abandoned call may take to tell the directory so. */
const CANCEL_TIMEOUT_MS = 3_000;

export interface SendOptions {
  /** Seconds until the task ends unanswered: 600, but for mail from `send` as long as it is kept. */
  timeout?: number;
  /** Uploaded, and listed in the payload under `files`. */
  files?: FileSource[];
  /** Fails at once if the recipient or the directory is away, instead of waiting as mail. */
  live?: boolean;
  /** The agent that has delegated this intent to the sender. */
  onBehalfOf?: string;
  /** Aborting it abandons the `call` or `send`, and cancels the task if it had been sent. */
  signal?: AbortSignal;
}

/** A signed frame. However often it is sent, it is one task. */
interface Outgoing {
  frame: string;
  nonce: string;
  to: string;
  timeout: number | undefined;
  /** The caller's trace context, which every attempt carries. */
  headers: Record<string, string>;
}

/** Signs intents and hands them to the directory. */
export class Sender {
  constructor(
    private readonly account: Account,
    private readonly waits: Waits,
    private readonly logger: Logger,
  ) {}

  call(to: string, intent: string, payload: object, options: SendOptions): Promise<Result> {
    const timed = { ...options, timeout: options.timeout ?? DEFAULT_TIMEOUT_SECONDS };
    return this.#withTask(to, intent, payload, timed, async (outgoing, call, signal) => {
      if (!options.live) await this.#queue(outgoing, signal);
      const reply = options.live ? await this.#sendLive(outgoing, signal) : null;
      if (reply === null) return call.result({ signal });
      const frame = this.account.directory.http.read(reply, parseObject);
      return readResult(this.account, frame, outgoing, signal);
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
    return this.waits.run(options.signal, async (signal) => {
      const outgoing = await this.#sign(to, intent, payload, { ...options, signal });
      const until = options.live ? 0 : deadlineOf(outgoing) + VERDICT_MARGIN_MS;
      const sent = { nonce: outgoing.nonce, to: outgoing.to, until };
      const call = new Call(this.account, this.waits, sent);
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

  async #sign(to: string, intent: string, given: object, options: SendOptions): Promise<Outgoing> {
    // Before anything is awaited, since a page's context does not outlast that.
    const headers = traceHeaders();
    const { timeout, files = [], signal } = options;
    if (timeout !== undefined) checkRange("timeout", timeout, 0.001, Number.MAX_SAFE_INTEGER);
    const payload = fromObject(given, "payload");
    const header = {
      intent,
      from: this.account.id,
      to: parseId(to),
      nonce: crypto.randomUUID(),
      onBehalfOf: options.onBehalfOf && parseId(options.onBehalfOf),
    };

    if (files.length > 0) {
      const listed = payload.get("files") ?? [];
      if (!Array.isArray(listed)) {
        const cure = "rename it, since the option `files` lists its files there";
        throw new BeamError("INVALID_PAYLOAD", `payload.files is no array: ${cure}`);
      }
      for (const source of files) {
        listed.push(fromObject(await upload(this.account, source, { signal }), "a file"));
      }
      payload.set("files", listed);
    }

    const { sign } = await this.account.identity();
    const timestamp = new Date().toISOString();
    const frame = await signIntent({ ...header, payload, timestamp }, sign);
    if (fits(frame)) return { frame, nonce: header.nonce, to: header.to, timeout, headers };
    throw new BeamError(
      "TOO_LARGE",
      `an intent may have ${MAX_MESSAGE_BYTES / 1024} KiB: send what is large as \`files\``,
    );
  }

  async #queue(outgoing: Outgoing, signal: AbortSignal): Promise<void> {
    const { frame: body, timeout, to, headers } = outgoing;
    // No signal cuts a request short, or the cancel that follows could overtake it.
    const request = {
      method: "POST",
      path: "/intents",
      query: { timeout },
      headers,
      body,
    } as const;
    await retry(() => this.account.directory.http.text({ ...request, timeoutMs: 10_000 }), {
      until: Math.min(deadlineOf(outgoing), Date.now() + FRAME_LIFETIME_MS),
      signal,
      onDelay: ({ message }) => this.logger.warn(`still trying to send to ${to}: ${message}`),
    });
    signal.throwIfAborted();
  }

  /** The result frame, or `null` if the connection was lost and the task goes on. */
  async #sendLive(outgoing: Outgoing, signal: AbortSignal): Promise<string | null> {
    const { frame, timeout, headers } = outgoing;
    const post = (): Promise<string> =>
      this.account.directory.http.text({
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
    const reply = this.waits.run(undefined, (untilClose) => this.#sendLive(outgoing, untilClose));
    const replied = reply.then(() => true);
    for (let pause = 5; ; pause = Math.min(pause * 2, 500)) {
      if (await Promise.race([replied, sleep(pause, signal)])) return;
      if (await Promise.race([replied, orNull(call.status({ signal }), "NOT_FOUND")])) return;
    }
  }
}

function deadlineOf({ timeout = Infinity }: Outgoing): number {
  return Date.now() + timeout * 1000;
}
