import { messageOf } from "../errors.js";
import type { Logger } from "../options.js";
import { fileFor, type SealingFolder, type Shape } from "./folder.js";

export const DAY_MS = 24 * 60 * 60_000;

const LIFETIME_MS = 30 * DAY_MS;

/** The part of its capacity that pruning frees, and so how much is added before the next. */
const PRUNED_SHARE = 0.1;

/** What a sealed task needs after a restart, by nonce. The oldest make room for new ones. */
export class TaskKeys<Entry extends object> {
  #room = 0;
  #prunedAt = 0;

  constructor(
    private readonly folder: SealingFolder,
    private readonly subfolder: string,
    private readonly hasShape: Shape<Entry>,
    private readonly logger: Logger,
  ) {}

  async get(nonce: string): Promise<Entry | undefined> {
    return this.folder.read(await fileFor(this.subfolder, nonce), this.hasShape);
  }

  /** The first entry for a nonce stands. */
  async add(nonce: string, entry: Entry): Promise<void> {
    const createdAt = new Date().toISOString();
    await this.folder.create(await fileFor(this.subfolder, nonce), { ...entry, createdAt });
    const capacity = await this.folder.capacity();
    if (--this.#room > 0 && Date.now() - this.#prunedAt < DAY_MS) return;

    [this.#room, this.#prunedAt] = [capacity * PRUNED_SHARE, Date.now()];
    // Not awaited, since a full folder takes seconds.
    this.folder
      .prune(this.subfolder, capacity - this.#room, Date.now() - LIFETIME_MS)
      .catch((error: unknown) => this.logger.warn(`old keys stay: ${messageOf(error)}`));
  }
}
