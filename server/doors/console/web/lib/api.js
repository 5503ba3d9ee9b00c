// Calls the directory's ordinary REST routes.

import { onHost } from "./root.js";

export class Refusal extends Error {
  /**
   * @param {number} status 0 if nothing answered.
   * @param {string} code
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | null | undefined>} [query]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {(text: string) => unknown} [parse] `JSON.parse` unless given.
 * @property {number} [patience] Milliseconds until the directory counts as not answering.
 */

const PATIENCE = 20_000;

/** What a proxy answers in place of a directory that is down. */
const GATEWAY_FAILURES = [502, 503, 504];

/** The console's frames are unsigned, so this is how one is refused when the cookie has ended. */
const UNPROVEN_FRAME = "`signature` is missing";

/** Fires `rejected` when the directory no longer accepts a cookie. */
export const proofs = new EventTarget();

/** @type {() => Promise<boolean>} */
let renewAgent = async () => false;

/**
 * A request that the agent's cookie no longer proves is sent again if `renew` gets a new cookie.
 * @param {() => Promise<boolean>} renew
 */
export function onAgentRejected(renew) {
  renewAgent = renew;
}

/** How far the directory's clock is ahead of this computer's, in milliseconds. */
let clockOffset = 0;

/** A frame is refused if its time is five minutes off, and a visitor's clock may be. */
export function directoryTime() {
  return new Date(Date.now() + clockOffset);
}

class Caller {
  /** @param {Role | "visitor"} role */
  constructor(role) {
    this.role = role;
    /** Which cookie is the proof of its reads, if any. */
    this.cookie = role;
  }

  /**
   * @param {string} path
   * @param {Options} [options]
   */
  get(path, options) {
    return this.call("GET", path, undefined, options);
  }

  /**
   * @param {string} path
   * @param {object | string} [body]
   */
  post(path, body) {
    return this.call("POST", path, body);
  }

  /** @param {string} path */
  delete(path) {
    return this.call("DELETE", path);
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {object | string} [body] A string is JSON already.
   * @param {Options} [options]
   * @returns {Promise<any>}
   */
  async call(method, path, body, { parse = JSON.parse, patience = PATIENCE, ...options } = {}) {
    const limits = [AbortSignal.timeout(patience), options.signal ?? []].flat();
    const signal = AbortSignal.any(limits);
    const response = await this.request(method, path, body, { ...options, signal });
    const text = await response.text().catch(() => lostReply(signal));
    return text ? parse(text) : null;
  }

  /**
   * Resolves to a successful response, whose body is still to be read. It has no time limit.
   * @param {string} method
   * @param {string} path
   * @param {object | string} [body]
   * @param {Options} [options]
   */
  async request(method, path, body, { query = {}, headers, signal } = {}) {
    const attempt = async (/** @type {string} */ cookie) => {
      const response = await fetch(onHost(withQuery(path, query)), {
        method,
        signal,
        cache: "no-store",
        headers: { "x-beam-console": cookie, "content-type": "application/json", ...headers },
        body: typeof body === "object" ? JSON.stringify(body) : body,
      }).catch(() => lostReply(signal));
      const sentAt = Date.parse(response.headers.get("date") ?? "");
      if (sentAt) clockOffset = sentAt - Date.now();
      if (response.ok) return response;
      return refusalOf(response.status, await response.text().catch(() => lostReply(signal)));
    };

    const cookie = method === "GET" ? this.cookie : this.role;
    let reply = await attempt(cookie);
    if (cookie === "agent" && isUnproven(reply) && (await renewAgent()))
      reply = await attempt(cookie);
    if (cookie !== "visitor" && isUnproven(reply)) {
      proofs.dispatchEvent(new Event("rejected"));
      reply = this.role === "visitor" ? await attempt("visitor") : signedOut();
    }
    if (reply instanceof Refusal) throw reply;
    return reply;
  }
}

/** For what is public. Its reads show the cookie of whoever is signed in, who may see private orgs. */
export const asVisitor = new Caller("visitor");
export const asAgent = new Caller("agent");
export const asOperator = new Caller("operator");

/**
 * A template tag that keeps each value inside its own part of the path.
 * @param {TemplateStringsArray} fixed
 * @param {string[]} values
 */
export function path(fixed, ...values) {
  return String.raw(
    fixed,
    ...values.map((value) => encodeURIComponent(value).replaceAll("%40", "@")),
  );
}

/**
 * Leaves out the parameters that are empty.
 * @param {string} path
 * @param {NonNullable<Options["query"]>} query
 */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${path}?${text}` : path;
}

/**
 * Whether `error` is a refusal with one of these statuses.
 * @param {unknown} error
 * @param {number[]} statuses
 */
export function isRefusal(error, ...statuses) {
  return error instanceof Refusal && statuses.includes(error.status);
}

/** @param {Response | Refusal} reply */
function isUnproven(reply) {
  return (
    reply instanceof Refusal && (reply.status === 401 || reply.message.endsWith(UNPROVEN_FRAME))
  );
}

/**
 * @param {AbortSignal} [signal]
 * @returns {never}
 */
function lostReply(signal) {
  throw signal?.reason?.name === "AbortError" ? signal.reason : silence();
}

function signedOut() {
  return new Refusal(401, "UNAUTHORIZED", "your sign-in has ended: sign in, and try again");
}

function silence() {
  return new Refusal(
    0,
    "UNREACHABLE",
    "the directory does not answer: it may be down, or you may be offline",
  );
}

/**
 * @param {number} status
 * @param {string} body
 */
function refusalOf(status, body) {
  try {
    const { errorCode, error } = JSON.parse(body);
    if (error) return new Refusal(status, errorCode, error);
  } catch {
    // A proxy in front of the directory answers in its own way.
  }
  if (GATEWAY_FAILURES.includes(status)) return silence();
  return new Refusal(status, "UNKNOWN", `the directory answered with status ${status}`);
}
