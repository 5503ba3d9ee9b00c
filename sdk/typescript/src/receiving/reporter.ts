import { utf8 } from "../bytes.js";
import { hasCode, messageOf } from "../errors.js";
import { refuseSealedFiles } from "../files.js";
import type { Logger } from "../options.js";
import { MAX_MESSAGE_BYTES, tooLarge } from "../payload.js";
import { fromObject } from "../protocol/json.js";
import { write } from "../protocol/spelling.js";
import { retry } from "../retry.js";
import { sealedLength } from "../sealing/envelope.js";
import type { Connection } from "./connection.js";
import { REPLAY_WINDOW_MS, type Arrival } from "./intent.js";
import { sealReport, type SealedReply } from "./sealed-reply.js";

/** A handler that ends sooner costs no report. */
const FIRST_RENEWAL_MS = 1_000;

/** What is written within this time of a report is gathered into the next. */
const GATHER_MS = 200;

/** Even if each needs a six-byte escape, these and a note fit in one message, also sealed. */
const MAX_TEXT_CHARS = 28_000;
const MAX_NOTE_CHARS = 2_000;

/** What a message has around a report's `data`. */
const WRAPPING_CHARS = 512;

/** With more than this waiting to be sent, a handler that awaits its writes is held back. */
const MAX_BACKLOG_CHARS = 262_144;

/** A report that has no `seq` yet. `data` is JSON text. */
interface Draft {
  text?: string;
  note?: string;
  data?: string;
}

export interface ReporterContext {
  connection: Connection;
  logger: Logger;
  /** In seconds. */
  lease: number;
}

/**
 * The reports of one run of a handler: what it writes, and the renewals of its lease. They go one
 * at a time, and each goes again until the directory has acknowledged it.
 */
export class Reporter {
  readonly #run = crypto.randomUUID();
  #drafts: Draft[] = [];
  #backlog = 0;
  #seq = 0;
  #sealed?: SealedReply;
  /** How many reports were sealed. `seq` counts renewals too, so it cannot show a gap. */
  #index = 0;
  #sentAt = -Infinity;
  #sending?: Promise<void>;
  #timer: ReturnType<typeof setTimeout>;
  /** After a report is dropped only renewals go on, so that no follower sees text with a hole. */
  #state: "reporting" | "renewing" | "stopped" = "reporting";

  /** `run` is aborted if the directory says that the task is no longer this run's. */
  constructor(
    private readonly context: ReporterContext,
    private readonly intent: Arrival,
    private readonly run: AbortController,
  ) {
    this.#timer = setTimeout(() => void this.#flush(), FIRST_RENEWAL_MS);
  }

  /** Whether the directory may be holding the task for this run. */
  get hasReported(): boolean {
    return this.#sentAt > -Infinity;
  }

  /** Has all content sealed from now on. */
  sealWith(reply: SealedReply): void {
    this.#sealed = reply;
  }

  /** `text` must be well-formed. */
  text(text: string): Promise<void> {
    for (let rest = text; rest && this.#state === "reporting";) {
      const draft = this.#openDraft();
      const room = MAX_TEXT_CHARS - (draft.text?.length ?? 0);
      // One unit more rather than half a character.
      const end = (rest.codePointAt(room - 1) ?? 0) > 0xffff ? room + 1 : room;
      draft.text = (draft.text ?? "") + rest.slice(0, end);
      rest = rest.slice(end);
    }
    return this.#added(text.length);
  }

  note(note: string): Promise<void> {
    if (this.#state === "reporting") {
      this.#openDraft().note = note.slice(0, MAX_NOTE_CHARS).toWellFormed();
    }
    return this.#added(0);
  }

  data(object: object): Promise<void> {
    const json = fromObject(object, "data");
    if (!this.#sealed) refuseSealedFiles(json);
    const data = write(json);
    const bytes = this.#sealed ? sealedLength(data) : utf8(data).length;
    if (bytes + WRAPPING_CHARS > MAX_MESSAGE_BYTES) {
      throw tooLarge("a report", !!this.#sealed, "split the data, or return it as a file");
    }
    if (this.#state === "reporting") this.#drafts.push({ data });
    return this.#added(data.length);
  }

  /** Takes the lease now. The run is aborted if the task has ended, or is another run's. */
  claim(): Promise<void> {
    return this.#flush();
  }

  /** Waits until all that was written is acknowledged. */
  async drain(): Promise<void> {
    while (this.#sending || this.#drafts.length > 0) await this.#flush();
  }

  stop(): void {
    this.#giveUp("stopped");
    clearTimeout(this.#timer);
  }

  /** The last draft, or a new one if that is full. */
  #openDraft(): Draft {
    const last = this.#drafts.at(-1);
    if (last && !last.data && (last.text?.length ?? 0) < MAX_TEXT_CHARS) return last;
    const draft = {};
    this.#drafts.push(draft);
    return draft;
  }

  async #added(chars: number): Promise<void> {
    if (this.#drafts.length === 0) return;
    this.#backlog += chars;
    if (!this.#sending) this.#schedule();
    while (this.#backlog > MAX_BACKLOG_CHARS) await this.#flush();
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#state === "stopped") return;
    const gap = this.#drafts.length > 0 ? GATHER_MS : (this.context.lease * 1000) / 3;
    const untilDue = this.#sentAt + gap - performance.now();
    // The directory's clock decides when time is up, so it is asked just after the deadline.
    const untilDeadline = Math.max(this.#deadline() - Date.now() + GATHER_MS, FIRST_RENEWAL_MS);
    if (untilDue <= 0 && this.#drafts.length > 0) void this.#flush();
    else this.#timer = setTimeout(() => void this.#flush(), Math.min(untilDue, untilDeadline));
  }

  /** Sends the drafts, or a renewal if there are none. Never rejects. */
  #flush(): Promise<void> {
    return (this.#sending ??= this.#sendDrafts().then(() => {
      this.#sending = undefined;
      this.#schedule();
    }));
  }

  async #sendDrafts(): Promise<void> {
    clearTimeout(this.#timer);
    const drafts = this.#drafts;
    [this.#drafts, this.#backlog] = [[], 0];
    if (drafts.length === 0) return this.#send();
    for (const draft of drafts) if (this.#state === "reporting") await this.#send(draft);
  }

  async #send(draft?: Draft): Promise<void> {
    const { connection } = this.context;
    const { signal } = this.run;
    this.#sentAt = performance.now();
    try {
      const report = await this.#compose(draft);
      const attempt = () => connection.report(this.intent.nonce, this.#run, report, signal);
      const receipt = await retry(attempt, { until: this.#deadline() + REPLAY_WINDOW_MS, signal });
      this.#seq++;
      if (receipt.dropped && this.#state === "reporting") this.#giveUp("renewing", receipt.limit);
    } catch (error) {
      if (signal.aborted || this.#state === "stopped") return this.stop();
      if (hasCode(error, "CANCELED", "LEASE_LOST", "ALREADY_FINISHED", "NOT_FOUND")) {
        this.stop();
        return this.run.abort(error);
      }
      // The result may still be taken, so the handler goes on.
      this.#giveUp(draft ? "renewing" : "stopped", messageOf(error));
    }
  }

  async #compose(draft?: Draft): Promise<string> {
    const header = { run: this.#run, seq: this.#seq + 1, lease: this.context.lease };
    if (!draft || !this.#sealed) return toJson(header, draft);
    const content = toJson({ index: ++this.#index }, draft);
    return toJson(header, { data: await sealReport(this.#sealed, header, content) });
  }

  #giveUp(state: "renewing" | "stopped", why?: string): void {
    if (why) this.context.logger.warn(`task ${this.intent.nonce} reports no more progress: ${why}`);
    [this.#state, this.#drafts, this.#backlog] = [state, [], 0];
  }

  #deadline(): number {
    return this.intent.deadline?.getTime() ?? Infinity;
  }
}

function toJson(header: object, { data, ...content }: Draft = {}): string {
  const fields = JSON.stringify({ ...header, ...content });
  return data ? `${fields.slice(0, -1)},"data":${data}}` : fields;
}
