import { BeamError, messageOf } from "../errors.js";

const DEFAULT_TIMEOUT_MS = 30_000;

/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface HttpRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** Text is taken to be JSON already, and any other object is turned into JSON. */
  body?: string | Blob | object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** How long the directory may be silent. */
  timeoutMs?: number;
}

/** Sends a request, with or without proof of who asks, and gives the reply. */
export type Read = <T>(request: HttpRequest) => Promise<T>;

/** Requests to one directory. Each failure is a `BeamError`, or the reason of their signal. */
export class Http {
  constructor(readonly url: string) {}

  /** The reply's body, piece by piece. The request ends when the loop over it does. */
  async *stream(request: HttpRequest): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = request;
    const connection = new AbortController();
    const abort = (): void => connection.abort();
    const watched = async <T>(step: Promise<T>): Promise<T> => {
      const timer = timeoutMs <= LONGEST_TIMER_MS ? setTimeout(abort, timeoutMs) : undefined;
      try {
        return await step;
      } finally {
        clearTimeout(timer);
      }
    };

    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    let isComplete = false;
    try {
      const reader = (await watched(this.#fetch(request, connection.signal))).body?.getReader();
      for (let read; reader && !(read = await watched(reader.read())).done;) yield read.value;
      isComplete = true;
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof BeamError) throw error;
      throw this.unreachable(connection.signal.aborted ? "it does not answer" : rootCause(error));
    } finally {
      signal?.removeEventListener("abort", abort);
      if (!isComplete) abort();
    }
  }

  async text(request: HttpRequest): Promise<string> {
    const decoder = new TextDecoder();
    let text = "";
    for await (const bytes of this.stream(request)) text += decoder.decode(bytes, { stream: true });
    return text;
  }

  /** Reads a reply's body with `parse`. */
  read<T>(text: string, parse: (text: string) => T = JSON.parse): T {
    try {
      return parse(text);
    } catch {
      throw this.notADirectory("its reply is not the JSON that was expected");
    }
  }

  async json<T>(request: HttpRequest): Promise<T> {
    return this.read(await this.text(request));
  }

  unreachable(why: string): BeamError {
    return new BeamError(
      "UNREACHABLE",
      `cannot reach the directory at ${this.url} (${why}): ` +
        "start it with `beam-directory serve`, or set `url` or BEAM_URL to where it runs",
    );
  }

  notADirectory(why: string): BeamError {
    return new BeamError(
      "NOT_A_DIRECTORY",
      `${this.url} is not a Beam directory (${why}): set \`url\` or BEAM_URL to where one runs`,
    );
  }

  async #fetch(request: HttpRequest, signal: AbortSignal): Promise<Response> {
    const { method = "GET", body } = request;
    const url = new URL(this.url + request.path);
    for (const [name, value] of Object.entries(request.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const isJson = body !== undefined && !(body instanceof Blob);
    const response = await fetch(url, {
      method,
      headers: { ...(isJson && { "content-type": "application/json" }), ...request.headers },
      body: isJson && typeof body !== "string" ? JSON.stringify(body) : body,
      credentials: "omit",
      redirect: "manual",
      signal,
    });
    if (response.ok) return response;
    throw await this.#refusal(response);
  }

  async #refusal(response: Response): Promise<BeamError> {
    const body: unknown = await response.json().catch(() => undefined);
    const { error, errorCode } = Object(body) as Record<string, unknown>;
    if (typeof errorCode === "string") {
      const retryAfter = Number(response.headers.get("retry-after")) || undefined;
      return new BeamError(errorCode, String(error), { retryAfter });
    }
    const answer = `it answers with status ${response.status}`;
    // A proxy says these when the directory behind it is down or busy.
    if ([429, 502, 503, 504].includes(response.status)) return this.unreachable(answer);
    if (response.status === 413) {
      return new BeamError("TOO_LARGE", `a proxy at ${this.url} takes no body this large`);
    }
    return this.notADirectory(response.status < 400 ? "it redirects" : answer);
  }
}

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
function rootCause(error: unknown): string {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error instanceof Error && error.cause ? rootCause(error.cause) : messageOf(error).trim();
}
