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
 */

/** Fires `rejected` when the directory no longer accepts a cookie. */
export const proofs = new EventTarget();

/** How far the directory's clock is ahead of this computer's, in milliseconds. */
let clockOffset = 0;

/** A frame is refused if its time is five minutes off, and a visitor's clock may be. */
export function directoryTime() {
  return new Date(Date.now() + clockOffset);
}

class Caller {
  /** @param {Role | "visitor"} role Says which cookie is the proof, if any. */
  constructor(role) {
    this.role = role;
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
  async call(method, path, body, options = {}) {
    const { parse = JSON.parse } = options;
    const text = await (await this.request(method, path, body, options)).text();
    return text ? parse(text) : null;
  }

  /**
   * Resolves to a successful response, whose body is still to be read.
   * @param {string} method
   * @param {string} path
   * @param {object | string} [body]
   * @param {Options} [options]
   */
  async request(method, path, body, { query = {}, headers, signal } = {}) {
    const response = await fetch(onHost(withQuery(path, query)), {
      method,
      signal,
      cache: "no-store",
      headers: { "x-beam-console": this.role, "content-type": "application/json", ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    }).catch((error) => {
      throw signal?.aborted
        ? error
        : new Refusal(0, "UNREACHABLE", "the directory does not answer");
    });
    const sentAt = Date.parse(response.headers.get("date") ?? "");
    if (sentAt) clockOffset = sentAt - Date.now();

    if (response.ok) return response;
    if (response.status === 401 && this.role !== "visitor")
      proofs.dispatchEvent(new Event("rejected"));
    throw refusalOf(response.status, await response.text());
  }
}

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
  return new Refusal(status, "UNKNOWN", `the directory answered with status ${status}`);
}
