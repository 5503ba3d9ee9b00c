import type { Directory } from "../directory/directory.js";
import type { HttpRequest } from "../directory/http.js";
import type { Scope } from "../directory/records.js";
import { path } from "../directory/url.js";
import { BeamError, hasCode } from "../errors.js";
import { fromObject } from "../protocol/json.js";
import { signSorted } from "../protocol/signing.js";
import type { Identity } from "./identity.js";

/** A token is replaced this long before its end, which allows for a clock that is off. */
const TOKEN_MARGIN_MS = 10 * 60_000;

/** What an agent gets for a token before its start, and once it is suspended or deleted. */
const NO_TOKEN = ["NOT_STARTED", "UNAUTHORIZED", "FORBIDDEN", "NOT_FOUND"] as const;

interface Session {
  token: Promise<string>;
  renewAt: number;
}

export interface OwnRequest extends HttpRequest {
  /** `run` unless given. */
  scope?: Scope;
}

/**
 * One agent at one directory, and its proofs: signatures, and the session tokens that it signs for.
 * A token ends by itself within an hour, so a process that is killed leaves no key behind.
 */
export class Account {
  /** The agent's address, when its record was last read. */
  address?: string;

  readonly #sessions = new Map<Scope, Session>();
  #identity?: Promise<Identity>;

  constructor(
    readonly id: string,
    readonly directory: Directory,
  ) {}

  identity(): Promise<Identity> {
    return (
      this.#identity ??
      Promise.reject(new BeamError("NOT_STARTED", `${this.id} has not started: await its start()`))
    );
  }

  /** While `identity` is pending, as in a rotation, whatever needs a signature waits for it. */
  useIdentity(identity: Promise<Identity>): void {
    this.#identity = identity;
    this.#sessions.clear();
  }

  /** Signs `fields` so that only this directory accepts them, and only once. */
  async signBody(fields: object, identity?: Identity): Promise<string> {
    const { sign } = identity ?? (await this.identity());
    const body = {
      ...fields,
      audience: await this.directory.publicKey(),
      beamId: this.id,
      nonce: crypto.randomUUID(),
      timestamp: new Date().toISOString(),
    };
    return signSorted(fromObject(body, "the request"), sign);
  }

  /** Passes `send` the request with a session token in it, and again if that token has ended. */
  async authorize<T>(request: OwnRequest, send: (request: HttpRequest) => Promise<T>): Promise<T> {
    const scope = request.scope ?? "run";
    for (let isFirst = true; ; isFirst = false) {
      const session = this.#session(scope);
      const authorized = withToken(request, await session.token);
      try {
        return await send(authorized);
      } catch (error) {
        if (!isFirst || !hasCode(error, "UNAUTHORIZED")) throw error;
        session.renewAt = 0;
      }
    }
  }

  text(request: OwnRequest): Promise<string> {
    return this.authorize(request, (authorized) => this.directory.http.text(authorized));
  }

  async json<T>(request: OwnRequest): Promise<T> {
    return this.directory.http.read(await this.text(request));
  }

  /**
   * Sends a request that anyone may, with a token, which shows a private org to its members. An
   * agent that is given no token, as before its start, reads what everyone does.
   */
  readonly readPublic = <T>(request: HttpRequest): Promise<T> =>
    this.json<T>(request).catch((error: unknown) => {
      if (!NO_TOKEN.some((code) => hasCode(error, code))) throw error;
      return this.directory.http.json<T>(request);
    });

  /** The items under `key` on every page of a list. An empty page need not be the last. */
  async *pages<T>(path: string, key: string, filters?: HttpRequest["query"]): AsyncGenerator<T> {
    let cursor: string | undefined;
    do {
      const query = { ...filters, cursor };
      const page = await this.json<Record<string, unknown>>({ path, query });
      yield* page[key] as T[];
      cursor = (page.nextCursor as string | null) ?? undefined;
    } while (cursor);
  }

  #session(scope: Scope): Session {
    const current = this.#sessions.get(scope);
    if (current && Date.now() < current.renewAt) return current;
    const session: Session = {
      renewAt: Infinity,
      token: this.#createToken(scope).then(
        ({ token, expiresAt }) => {
          session.renewAt = Date.parse(expiresAt) - TOKEN_MARGIN_MS;
          return token;
        },
        (error: unknown) => {
          session.renewAt = 0;
          throw error;
        },
      ),
    };
    this.#sessions.set(scope, session);
    return session;
  }

  async #createToken(scope: Scope): Promise<{ token: string; expiresAt: string }> {
    const body = await this.signBody({ action: "sessions.create", scope });
    const request = { method: "POST", path: path`/agents/${this.id}/sessions`, body } as const;
    return this.directory.http.json(request);
  }
}

function withToken(request: HttpRequest, token: string): HttpRequest {
  return { ...request, headers: { ...request.headers, authorization: `Bearer ${token}` } };
}
