// What the end of a task means to its sender: a verified result, or an error.

import type { Account } from "../account/account.js";
import { BeamError, Failure } from "../errors.js";
import { asFile } from "../files.js";
import type { Result } from "../payload.js";
import { toValue, type JsonObject } from "../protocol/json.js";
import type { SealedCall } from "./sealed-call.js";

export function hasEnded(status: JsonObject): boolean {
  return status.get("status") !== "queued" && status.get("status") !== "delivered";
}

/** The result frame in the status of a task that has ended. Throws why there is none. */
export function resultFrameOf(status: JsonObject): JsonObject {
  if (status.get("status") !== "answered") throw new BeamError(...reasonIn(status));
  const frame = status.get("result");
  if (frame instanceof Map) return frame;
  throw new BeamError(
    "RESULT_GONE",
    "the task was answered, but the directory no longer keeps its result: send it again",
  );
}

/** The payload of `frame`, which must be the answer of `to` to the task `nonce`. */
export async function readResult(
  account: Account,
  frame: JsonObject,
  { nonce, to, sealed }: { nonce: string; to: string; sealed?: SealedCall },
  signal: AbortSignal,
): Promise<Result> {
  if (frame.get("nonce") !== nonce) {
    throw new BeamError("UNVERIFIED", "the result cannot be trusted: it answers another intent");
  }
  // That a result opens says more than its signature, whose keys come from the directory.
  const opened = await sealed?.openResult(frame);
  if (!opened) await account.directory.checkSigner(frame, to, signal);
  const outcome = opened ?? frame;
  if (outcome.get("success") !== true) throw new Failure(...reasonIn(outcome));

  const payload = outcome.get("payload") ?? new Map();
  // The protocol lets a result's payload be any JSON value.
  const result = (
    payload instanceof Map ? toValue(payload) : { value: toValue(payload) }
  ) as Result;
  if (Array.isArray(result.files)) {
    result.files = result.files.map((entry) => asFile(account, entry)) as Result["files"];
  }
  return result;
}

function reasonIn(object: JsonObject): [code: string, message: string] {
  const [code, message] = [object.get("errorCode"), object.get("error")];
  return [
    typeof code === "string" ? code : "FAILED",
    typeof message === "string" ? message : "no reason was given",
  ];
}
