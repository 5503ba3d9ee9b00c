import type { Profile } from "./directory/records.js";
import { BeamError } from "./errors.js";
import type { IdentityData } from "./account/identity.js";

/** Where the SDK tells of trouble that it has no caller to throw to. `console` is one. */
export interface Logger {
  warn(message: string): void;
  error(message: string, error?: unknown): void;
}

/** Times are in seconds, unless their name says otherwise. */
export interface AgentOptions extends Profile {
  /** The directory. By default `BEAM_URL`, else `http://127.0.0.1:3100`; in a page, its origin. */
  url?: string | URL;
  /**
   * The path of the identity file, which is made if it is missing; or such a file's content. By
   * default `BEAM_IDENTITY`, else `{id}.identity.json`. In a page, a name in local storage.
   */
  identity?: string | IdentityData;
  /** Admits a new agent to a claimed org, or to a directory that is by invitation only. */
  invitation?: string;
  /** Publishes an encryption key, and takes only intents that are sealed to it. */
  sealed?: boolean;
  /**
   * The folder for encryption keys, pins and the keys of sealed calls. By default
   * `BEAM_SEALING_DIR`, else the identity file's path with `.sealing`, else memory.
   */
  sealingDir?: string;
  /** How long a replaced encryption key is kept, for mail that waits: 30 days by default. */
  keepKeysDays?: number;
  /** Makes the processes of this agent one pool. Without it, the newest replaces the others. */
  shared?: boolean;
  /** How many handlers may run at once: 64 by default. */
  concurrency?: number;
  /** How long a process that has gone silent keeps its tasks: 5 to 3,600, 60 by default. */
  lease?: number;
  /** How long `close` and SIGTERM wait for the tasks that were handed over: 30 by default. */
  shutdownGrace?: number;
  /** `false` leaves SIGTERM and SIGINT to the program. */
  handleSignals?: boolean;
  logger?: Logger;
}

/** The most seconds that a timer can wait. */
export const LONGEST_WAIT = 2_147_483;

export function checkRange(name: string, value: number, least: number, most: number): number {
  if (typeof value === "number" && value >= least && value <= most) return value;
  throw new BeamError("INVALID_OPTION", `\`${name}\` must be a number from ${least} to ${most}`);
}

/** Refuses what only looks like a choice, such as the text "false" from a variable. */
export function checkFlag(name: string, value: boolean | undefined): boolean | undefined {
  if (value === undefined || typeof value === "boolean") return value;
  throw new BeamError("INVALID_OPTION", `\`${name}\` must be true or false, or be left out`);
}
