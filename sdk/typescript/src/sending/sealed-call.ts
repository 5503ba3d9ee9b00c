import { BeamError } from "../errors.js";
import type { Logger } from "../options.js";
import { toValue, type Json, type JsonObject } from "../protocol/json.js";
import { write } from "../protocol/spelling.js";
import { isSealed, openEnvelope, sealEnvelope, type Binding } from "../sealing/envelope.js";
import type { SealingFolder } from "../sealing/folder.js";
import { isKey, OpeningKey } from "../sealing/hpke.js";
import { TaskKeys } from "../sealing/task-keys.js";

/** A sealed call as it is stored. */
interface CallEntry extends Omit<Binding, "nonce"> {
  privateKey: string;
  recipient: string;
}

export type CallKeys = TaskKeys<CallEntry>;

export function callKeysIn(folder: SealingFolder, logger: Logger): CallKeys {
  const isEntry = ({ privateKey, from, to, intent }: Partial<CallEntry>): boolean =>
    isKey(privateKey) && [from, to, intent].every((field) => typeof field === "string");
  return new TaskKeys<CallEntry>(folder, "calls", isEntry, logger);
}

/**
 * The caller's end of a sealed task. Its reply key goes only inside the sealed intent, so whatever
 * is sealed to that key comes from the recipient.
 */
export class SealedCall {
  readonly #key: OpeningKey;

  private constructor(
    key: OpeningKey,
    private readonly binding: Binding,
  ) {
    this.#key = key;
  }

  static async begin(binding: Binding): Promise<SealedCall> {
    return new SealedCall(await OpeningKey.generate(), binding);
  }

  static async load(keys: CallKeys, nonce: string): Promise<SealedCall | undefined> {
    const entry = await keys.get(nonce);
    if (!entry) return undefined;
    const { privateKey, from, to, intent } = entry;
    return new SealedCall(await OpeningKey.import(privateKey), { from, to, intent, nonce });
  }

  async save(keys: CallKeys, recipient: string): Promise<void> {
    const { from, to, intent, nonce } = this.binding;
    await keys.add(nonce, { privateKey: await this.#key.export(), from, to, intent, recipient });
  }

  /** What the intent has in place of `payload`. */
  async seal(encryptionKey: string, payload: JsonObject): Promise<JsonObject> {
    const plaintext = `{"replyKey":"${this.#key.publicKey}","payload":${write(payload)}}`;
    return sealEnvelope(encryptionKey, this.binding, ["intent"], plaintext).catch(() => {
      const problem = `nothing can be sealed to the encryption key of ${this.binding.to}`;
      throw new BeamError("SEALING_FAILED", `${problem}: ask its owner to make a new one`);
    });
  }

  /** The outcome inside a result frame. A plain failure has none, and a plain success throws. */
  async openResult(frame: JsonObject): Promise<JsonObject | undefined> {
    const payload = frame.get("payload");
    if (!isSealed(payload)) {
      if (frame.get("success") !== true) return undefined;
      throw untrusted("the result", "it is plain, and the call was sealed");
    }
    const outcome = await openEnvelope(this.#key, this.binding, ["result"], payload);
    if (outcome) return outcome;
    throw untrusted("the result", "it does not open with the call's key");
  }

  /** A function that opens the task's reports, which it must be given in order from the first. */
  progressOpener(): (report: JsonObject) => Promise<JsonObject> {
    const runs = new Set<string>();
    let last = { run: "", index: 0 };
    return async (report) => {
      const [run, content] = await this.#openReport(report);
      if (run !== last.run && runs.has(run)) {
        throw untrusted("a report", "it is of a run that another has replaced");
      }
      const index = run === last.run ? last.index + 1 : 1;
      if (toValue(content.get("index") ?? null) !== index) {
        throw untrusted("a report", "one before it is missing, or it is out of order");
      }
      runs.add(run);
      last = { run, index };
      return new Map([
        ...only(report, "run", "seq", "at"),
        ...only(content, "text", "note", "data"),
      ]);
    };
  }

  async #openReport(report: JsonObject): Promise<[run: string, content: JsonObject]> {
    const [data, run] = [report.get("data"), report.get("run")];
    const seq = toValue(report.get("seq") ?? null);
    if (!isSealed(data) || typeof run !== "string" || typeof seq !== "number") {
      throw untrusted("a report", "it is plain, and the call was sealed");
    }
    const content = await openEnvelope(this.#key, this.binding, ["progress", run, seq], data);
    if (content) return [run, content];
    throw untrusted("a report", "it does not open with the call's key");
  }
}

function only(object: JsonObject, ...keys: string[]): [string, Json][] {
  return [...object].filter(([key]) => keys.includes(key));
}

function untrusted(what: string, why: string): BeamError {
  return new BeamError("SEALING_FAILED", `${what} cannot be trusted: ${why}`);
}
