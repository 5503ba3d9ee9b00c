// From what a handler has returned or thrown to a signed result frame.

import type { Account } from "../account/account.js";
import { path } from "../directory/url.js";
import { BeamError, Failure, messageOf } from "../errors.js";
import { upload } from "../files.js";
import { fits, MAX_MESSAGE_BYTES, MESSAGE_FILE, type Payload } from "../payload.js";
import { fromObject, parseObject, type Json, type JsonObject } from "../protocol/json.js";
import { signSorted } from "../protocol/signing.js";
import type { Answer } from "./task.js";

const MAX_ERROR_CHARS = 4_000;

/** `text` is what the handler has written. */
export async function signSuccess(
  account: Account,
  nonce: string,
  answer: Answer,
  { text = "", signal }: { text?: string; signal?: AbortSignal } = {},
): Promise<string> {
  const given = typeof answer === "string" ? { message: answer } : (answer ?? {});
  const payload = fromObject(await withFilesUploaded(account, given, signal), "result");
  if (text && !payload.has("message")) payload.set("message", text);

  let frame = await sign(account, nonce, [
    ["success", true],
    ["payload", payload],
  ]);
  const [message, files] = [payload.get("message"), payload.get("files") ?? []];
  if (!fits(frame) && typeof message === "string" && Array.isArray(files)) {
    const content = new File([message], MESSAGE_FILE, { type: "text/plain; charset=utf-8" });
    const file = await upload(account, content, { signal });
    payload.set("files", [...files, fromObject(file, "a file")]).delete("message");
    frame = await sign(account, nonce, [
      ["success", true],
      ["payload", payload],
    ]);
  }
  if (fits(frame)) return frame;
  throw new BeamError(
    "TOO_LARGE",
    `a result may have ${MAX_MESSAGE_BYTES / 1024} KiB: return what is large under \`files\``,
  );
}

/** The sender sees the message, never the stack. Only a `Failure` chooses its code. */
export function signFailure(account: Account, nonce: string, error: unknown): Promise<string> {
  const code = error instanceof Failure ? String(error.code) : "INTENT_HANDLER_ERROR";
  return sign(account, nonce, [
    ["success", false],
    ["error", messageOf(error).slice(0, MAX_ERROR_CHARS).toWellFormed()],
    ["errorCode", code.slice(0, MAX_ERROR_CHARS).toWellFormed()],
  ]);
}

/** A past result under the present key, which may have been rotated since. */
export async function signAnew(account: Account, frame: string): Promise<string> {
  const members = parseObject(frame);
  members.delete("signature");
  return sign(account, members.get("nonce") as string, [...members]);
}

export async function postResult(
  account: Account,
  nonce: string,
  frame: string,
  signal?: AbortSignal,
): Promise<void> {
  await account.text({ method: "POST", path: path`/intents/${nonce}/result`, body: frame, signal });
}

async function sign(account: Account, nonce: string, members: [string, Json][]): Promise<string> {
  const identity = await account.identity();
  const frame: JsonObject = new Map(members)
    .set("v", "1")
    .set("nonce", nonce)
    .set("timestamp", new Date().toISOString());
  return signSorted(frame, identity.sign);
}

/** A string is never taken for a path here: it could have come from the sender's payload. */
async function withFilesUploaded(
  account: Account,
  answer: object,
  signal?: AbortSignal,
): Promise<object> {
  const listed = (answer as Payload).files;
  if (!Array.isArray(listed)) return answer;
  const files: unknown[] = [];
  for (const entry of listed) {
    const isContent = entry instanceof Blob || entry instanceof Uint8Array || entry instanceof URL;
    files.push(isContent ? await upload(account, entry, { signal }) : entry);
  }
  return { ...answer, files };
}
