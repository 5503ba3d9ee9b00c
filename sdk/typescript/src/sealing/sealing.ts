import { platform } from "#platform";
import type { Account } from "../account/account.js";
import { identityFile } from "../account/identity.js";
import { BeamError } from "../errors.js";
import { checkFlag, checkRange, type AgentOptions, type Logger } from "../options.js";
import { SealingFolder } from "./folder.js";
import { Keyring } from "./keyring.js";
import { Pins } from "./pins.js";

/** What one agent keeps for sealing, set up as its options say. */
export class Sealing {
  readonly folder: SealingFolder;
  readonly pins: Pins;
  readonly keyring: Keyring;
  readonly isSealed: boolean;

  constructor(
    private readonly account: Account,
    private readonly options: AgentOptions,
    private readonly logger: Logger,
  ) {
    const keepDays = checkRange("keepKeysDays", options.keepKeysDays ?? 30, 0, 36_500);
    this.folder = new SealingFolder(() => this.#findFolder());
    this.pins = new Pins(this.folder, account.directory, logger);
    this.keyring = new Keyring(account, this.folder, keepDays);
    this.isSealed = checkFlag("sealed", options.sealed) ?? false;
  }

  /** Says what a sealed agent loses without a folder. A pool cannot do without one. */
  async checkFolder(): Promise<void> {
    if (!this.isSealed || (await this.folder.path())) return;
    const problem = `${this.account.id} is sealed, and has no folder for its keys`;
    const cure = "name one with `sealingDir` or BEAM_SEALING_DIR";
    if (this.options.shared) {
      throw new BeamError("INVALID_OPTION", `${problem}, which its pool must share: ${cure}`);
    }
    this.logger.warn(
      `${problem}. After a restart it cannot open the mail that waits, nor the results of its ` +
        `own calls, and has forgotten whom it has pinned: ${cure}`,
    );
  }

  async #findFolder(): Promise<string | undefined> {
    const { sealingDir, identity } = this.options;
    const given = sealingDir || platform.variable("BEAM_SEALING_DIR");
    if (given || typeof identity === "object") return given;
    return `${await identityFile(this.account.id, identity)}.sealing`;
  }
}
