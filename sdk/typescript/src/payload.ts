import { utf8 } from "./bytes.js";
import { BeamError } from "./errors.js";
import { BeamFile } from "./files.js";

/**
 * A JSON object. An integer that a number cannot hold arrives as a bigint, and a bigint is sent
 * with all its digits.
 */
export type Payload = Record<string, unknown>;

/** What an agent has answered. */
export interface Result extends Payload {
  /** The text that the handler returned or wrote. */
  message?: string;
  files?: BeamFile[];
}

/** The name under which a result's `message` goes as its last file, if it would not fit. */
export const MESSAGE_FILE = "message.txt";

/** The text that a handler returned or wrote, also if it was so long that it came as a file. */
export async function textOf({ message, files }: Result): Promise<string> {
  if (typeof message === "string") return message;
  const last = Array.isArray(files) ? files.at(-1) : undefined;
  return last instanceof BeamFile && last.name === MESSAGE_FILE ? last.text() : "";
}

/** The most bytes in a request's body or a socket's message. */
export const MAX_MESSAGE_BYTES = 256 * 1024;

/** Whether a frame fits in a message, with what a socket puts around it. */
export function fits(frame: string): boolean {
  const room = MAX_MESSAGE_BYTES - 64;
  // No UTF-16 unit takes more than three bytes.
  return frame.length * 3 <= room || utf8(frame).length <= room;
}

/** The error for a frame that does not fit. Base64 makes a sealed one a third larger. */
export function tooLarge(what: string, isSealed: boolean, cure: string): BeamError {
  const kibibytes = MAX_MESSAGE_BYTES / 1024;
  const limit = isSealed ? `${kibibytes * 0.75} KiB if it is sealed` : `${kibibytes} KiB`;
  return new BeamError("TOO_LARGE", `${what} may have ${limit}: ${cure}`);
}
