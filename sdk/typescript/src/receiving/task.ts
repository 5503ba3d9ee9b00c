import type { StandardSchemaV1 } from "@standard-schema/spec";
import { Failure } from "../errors.js";
import type { Payload } from "../payload.js";
import type { Intent } from "./intent.js";

/**
 * An intent that a handler is working on. Its methods return at once unless much is waiting to be
 * sent, and reject once `signal` has aborted.
 */
export interface Task<P = Payload> extends Intent<P> {
  /**
   * Aborts when the task is cancelled, runs out of time or has gone to another worker, or when the
   * agent closes before it is done. No result is sent then.
   */
  readonly signal: AbortSignal;
  /** Streams a piece of the answer. All the text is also added to the result, as `message`. */
  readonly write: (text: string) => Promise<void>;
  /** Tells a person what the handler is doing now. Of notes close together, the last counts. */
  readonly note: (text: string) => Promise<void>;
  /** Streams any object, which followers get as `data`. */
  readonly report: (data: object) => Promise<void>;
}

/**
 * An object is the result's payload, and a string is short for `{ message }`. A `Blob`, `File`,
 * `Uint8Array` or `file:` URL in the object's `files` is uploaded.
 */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a handler may only write
export type Answer = object | string | null | void;

export type Handler<P = Payload> = (task: Task<P>) => Answer | Promise<Answer>;

/** A handler that runs `handler` on the payloads that pass `schema`, and fails the others. */
export function validated<P>(schema: StandardSchemaV1<unknown, P>, handler: Handler<P>): Handler {
  return async (task) => {
    const checked = await schema["~standard"].validate(task.payload);
    if (!checked.issues) return handler({ ...task, payload: checked.value });
    throw new Failure("INVALID_PAYLOAD", checked.issues.map(describe).join("; "));
  };
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return `${["payload", ...keys].join(".")}: ${message}`;
}
