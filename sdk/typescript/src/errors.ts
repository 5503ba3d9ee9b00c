/** The codes that the SDK gives. The directory and other agents have more. */
export type ErrorCode =
  | "CLOSED"
  | "INTENT_HANDLER_ERROR"
  | "INTENT_NOT_FOUND"
  | "INVALID_FILE"
  | "INVALID_ID"
  | "INVALID_IDENTITY"
  | "INVALID_OPTION"
  | "INVALID_PAYLOAD"
  | "INVALID_URL"
  | "KEY_CHANGED"
  | "NOT_A_DIRECTORY"
  | "NOT_STARTED"
  | "RESULT_GONE"
  | "SEALING_FAILED"
  | "SEALING_REQUIRED"
  | "TOO_LARGE"
  | "UNREACHABLE"
  | "UNVERIFIED"
  | (string & {});

export interface BeamErrorOptions {
  cause?: unknown;
  retryAfter?: number;
}

/** Whatever goes wrong: here, at the directory, or at the other agent. */
export class BeamError extends Error {
  override readonly name: string = "BeamError";

  /** For programs, such as `OFFLINE`. The message, for people, names the cause and the cure. */
  readonly code: ErrorCode;

  /** The seconds for which the directory has asked to be left alone. */
  declare readonly retryAfter?: number;

  constructor(code: ErrorCode, message: string, { retryAfter, ...rest }: BeamErrorOptions = {}) {
    super(message, rest);
    this.code = code;
    if (retryAfter !== undefined) this.retryAfter = retryAfter;
  }
}

/**
 * An agent's reason for not doing what was asked. A handler throws one to fail with a code of its
 * own, and its caller catches the same.
 */
export class Failure extends BeamError {
  override readonly name: string = "Failure";
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is BeamError {
  return error instanceof BeamError && codes.includes(error.code);
}

/** `null` in place of an error with this code. */
export function orNull<T>(work: Promise<T>, code: ErrorCode): Promise<T | null> {
  return work.catch((error: unknown) => {
    if (hasCode(error, code)) return null;
    throw error;
  });
}

export function messageOf(error: unknown): string {
  if (error instanceof Error) return String(error.message) || error.name;
  return typeof error === "string" ? error : "something other than an Error was thrown";
}
