import type { Account } from "../account/account.js";
import { fromBase64, utf8 } from "../bytes.js";
import { path } from "../directory/url.js";
import { BeamError } from "../errors.js";
import { parseObject } from "../protocol/json.js";
import { loadTracing } from "../tracing.js";
import type { Intake } from "./intake.js";
import { isRecent, type Intent } from "./intent.js";

/** Intents as HTTP requests, for an agent that is not always running. */
export class Webhook {
  readonly #account: Account;
  readonly #intake: Intake;
  readonly #path: string;

  /** @internal */
  constructor(account: Account, intake: Intake) {
    this.#account = account;
    this.#intake = intake;
    this.#path = path`/agents/${account.id}/webhook`;
  }

  /** Has intents posted to `url` while the agent has no socket. The secret is shown only here. */
  set(url: string | URL): Promise<{ url: string; secret: string }> {
    const body = { url: String(url).trim() };
    return this.#account.json({ method: "PUT", path: this.#path, body, scope: "full" });
  }

  async remove(): Promise<void> {
    await this.#account.text({ method: "DELETE", path: this.#path, scope: "full" });
  }

  /**
   * The intent in a request to the webhook, with the directory's signature and the sender's both
   * checked. Respond with any 2xx, and answer it with `agent.inbox.answer`. A `Failure` means
   * that it was refused for how it is sealed, and needs no other answer.
   */
  async read(request: Request, secret: string): Promise<Intent> {
    const body = await request.text();
    if (!(await isSigned(request.headers, body, secret))) {
      throw new BeamError(
        "UNVERIFIED",
        "the request was not signed with the webhook's secret in the last five minutes",
      );
    }
    // An agent need not have started to read a request.
    await loadTracing();
    return this.#intake.take(parseObject(body));
  }
}

/** As Standard Webhooks prescribes. */
async function isSigned(headers: Headers, body: string, secret: string): Promise<boolean> {
  const encoded = /^whsec_([A-Za-z0-9+/]+={0,2})$/.exec(secret.trim())?.[1];
  if (!encoded) {
    throw new BeamError("INVALID_OPTION", "give the secret that `set` returned: whsec_ and base64");
  }
  const [id, timestamp] = [headers.get("webhook-id"), headers.get("webhook-timestamp")];
  if (!isRecent(Number(timestamp) * 1000)) return false;

  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", fromBase64(encoded), hmac, false, ["verify"]);
  const signed = utf8(`${id}.${timestamp}.${body}`);
  const signatures = headers.get("webhook-signature")?.match(/(?<=v1,)[A-Za-z0-9+/]{43}=/g) ?? [];
  for (const signature of signatures) {
    if (await crypto.subtle.verify(hmac, key, fromBase64(signature), signed)) return true;
  }
  return false;
}
