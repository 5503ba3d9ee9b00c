import type { JsonObject } from "../protocol/json.js";
import { write } from "../protocol/spelling.js";
import { sealEnvelope, type Binding } from "../sealing/envelope.js";

/** What the recipient of a sealed task needs to answer it. */
export interface SealedReply extends Binding {
  /** The caller's key for this task. Whoever knows it can answer in the recipient's name. */
  replyKey: string;
}

/** The members of a result frame that stand for `outcome`. Of a failure, only the code is plain. */
export async function sealOutcome(reply: SealedReply, outcome: JsonObject): Promise<JsonObject> {
  const payload = await sealEnvelope(reply.replyKey, reply, ["result"], write(outcome));
  const members = new Map(outcome).set("payload", payload);
  return members.has("error") ? members.set("error", "sealed") : members;
}

/** The `data` of a report, which stands for all its content. Both are JSON text. */
export async function sealReport(
  reply: SealedReply,
  { run, seq }: { run: string; seq: number },
  content: string,
): Promise<string> {
  return write(await sealEnvelope(reply.replyKey, reply, ["progress", run, seq], content));
}
