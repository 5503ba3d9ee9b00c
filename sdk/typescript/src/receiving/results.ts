// From what a handler has returned or thrown to a signed result frame.

import type { Account } from "../account/account.js";
import { path } from "../directory/url.js";
import { BeamError, Failure, messageOf } from "../errors.js";
import { refuseSealedFiles, upload, type UploadOptions } from "../files.js";
import { fits, MAX_MESSAGE_BYTES, MESSAGE_FILE, tooLarge, type Payload } from "../payload.js";
import { fromObject, parseObject, type Json, type JsonObject } from "../protocol/json.js";
import { signSorted } from "../protocol/signing.js";
import { sealOutcome, type SealedReply } from "./sealed-reply.js";
import type { Answer } from "./task.js";

const MAX_ERROR_CHARS = 4_000;

/** The task that is answered. */
export interface Reply {
  nonce: string;
  sealed?: SealedReply;
}

/** `text` is what the handler has written. */
export async function signSuccess(
  account: Account,
  reply: Reply,
  answer: Answer,
  { text = "", signal }: { text?: string; signal?: AbortSignal } = {},
): Promise<string> {
  const given = typeof answer === "string" ? { message: answer } : (answer ?? {});
  const uploading = { signal, sealed: reply.sealed !== undefined };
  const payload = fromObject(await withFilesUploaded(account, given, uploading), "result");
  if (!reply.sealed) refuseSealedFiles(payload);
  if (text && !payload.has("message")) payload.set("message", text);

  const [message, files] = [payload.get("message"), payload.get("files") ?? []];
  const signIfItFits = async (): Promise<string | undefined> => {
    const frame = await signOutcome(account, reply, { success: true, payload });
    return fits(frame) ? frame : undefined;
  };
  const isFarTooLong = typeof message === "string" && message.length > MAX_MESSAGE_BYTES;
  let frame = isFarTooLong ? undefined : await signIfItFits();
  if (!frame && typeof message === "string" && Array.isArray(files)) {
    const content = new File([message], MESSAGE_FILE, { type: "text/plain; charset=utf-8" });
    const file = await upload(account, content, uploading);
    payload.set("files", [...files, fromObject(file, "a file")]).delete("message");
    frame = await signIfItFits();
  }
  if (frame) return frame;
  throw tooLarge("a result", uploading.sealed, "return what is large under `files`");
}

/** The sender sees the message, never the stack. Only a `Failure` chooses its code. */
export async function signFailure(account: Account, reply: Reply, error: unknown): Promise<string> {
  const code = error instanceof Failure ? String(error.code) : "INTENT_HANDLER_ERROR";
  try {
    return await signOutcome(account, reply, {
      success: false,
      error: messageOf(error).slice(0, MAX_ERROR_CHARS).toWellFormed(),
      errorCode: code.slice(0, MAX_ERROR_CHARS).toWellFormed(),
    });
  } catch (trouble) {
    if (!reply.sealed || trouble instanceof BeamError) throw trouble;
    // Without an answer, the mail would come and run again and again.
    const refusal = new Failure("SEALING_FAILED", "nothing can be sealed to the call's reply key");
    return signFailure(account, { nonce: reply.nonce }, refusal);
  }
}

/** A past result under the present key, which may have been rotated since. */
export async function signAnew(account: Account, frame: string): Promise<string> {
  const members = parseObject(frame);
  members.delete("signature");
  return sign(account, members.get("nonce") as string, members);
}

export async function postResult(
  account: Account,
  nonce: string,
  frame: string,
  signal?: AbortSignal,
): Promise<void> {
  await account.text({ method: "POST", path: path`/intents/${nonce}/result`, body: frame, signal });
}

async function signOutcome(
  account: Account,
  { nonce, sealed }: Reply,
  fields: Record<string, Json>,
): Promise<string> {
  const outcome = new Map(Object.entries(fields));
  return sign(account, nonce, sealed ? await sealOutcome(sealed, outcome) : outcome);
}

async function sign(account: Account, nonce: string, members: JsonObject): Promise<string> {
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
  options: UploadOptions,
): Promise<object> {
  const listed = (answer as Payload).files;
  if (!Array.isArray(listed)) return answer;
  const files: unknown[] = [];
  for (const entry of listed) {
    const isContent = entry instanceof Blob || entry instanceof Uint8Array || entry instanceof URL;
    files.push(isContent ? await upload(account, entry, options) : entry);
  }
  return { ...answer, files };
}
