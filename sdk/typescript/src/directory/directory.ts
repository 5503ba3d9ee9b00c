import { BeamError, orNull } from "../errors.js";
import type { JsonObject } from "../protocol/json.js";
import { isSignedSorted } from "../protocol/signing.js";
import { Recent } from "../recent.js";
import type { Http, Read } from "./http.js";
import type { AgentRecord, KeyRecord } from "./records.js";
import { path } from "./url.js";

/** How long a key that has signed an agent's results is believed before it is looked up again. */
const KEY_LIFETIME_MS = 5 * 60_000;

/** What anyone may read at a directory. */
export class Directory {
  readonly #signers = new Recent<{ publicKey: string; until: number }>(2048);
  #publicKey?: string;

  constructor(readonly http: Http) {}

  /** The directory's own key: the audience of signed bodies, and the signer of attestations. */
  async publicKey(): Promise<string> {
    return (this.#publicKey ??= await this.#fetchPublicKey());
  }

  async #fetchPublicKey(): Promise<string> {
    const request = { path: "/.well-known/beam-directory.json" };
    const description = await orNull(
      this.http.json<{ publicKey?: unknown } | null>(request),
      "NOT_FOUND",
    );
    if (typeof description?.publicKey === "string") return description.publicKey;
    throw this.http.notADirectory(`it has no ${request.path}`);
  }

  /** Without a `read` that proves who asks, a private agent has keys but no profile. */
  lookup(id: string, read: Read = (it) => this.http.json(it)): Promise<AgentRecord | null> {
    return orNull(read({ path: path`/agents/${id}` }), "NOT_FOUND");
  }

  async keyHistory(id: string, signal?: AbortSignal): Promise<KeyRecord[]> {
    const request = { path: path`/agents/${id}/keys`, signal };
    return (await this.http.json<{ keys: KeyRecord[] }>(request)).keys;
  }

  /** Checks that `agent` signed a result. An unsigned one passes: the directory vouches for it. */
  async checkSigner(result: JsonObject, agent: string, signal?: AbortSignal): Promise<void> {
    if (!result.get("signature")) return;
    const known = this.#signers.get(agent);
    const isCurrent = known && known.until > Date.now();
    if (isCurrent && (await isSignedSorted(result, known.publicKey))) return;
    // Former keys count too: the agent may have rotated since it answered.
    for (const { publicKey, status } of await this.keyHistory(agent, signal)) {
      if (status !== "revoked" && (await isSignedSorted(result, publicKey))) {
        return this.#signers.set(agent, { publicKey, until: Date.now() + KEY_LIFETIME_MS });
      }
    }
    throw new BeamError("UNVERIFIED", `the result cannot be trusted: no key of ${agent} signed it`);
  }
}
