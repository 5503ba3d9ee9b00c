import type { DomainCheck } from "../directory/records.js";
import { path } from "../directory/url.js";
import type { Account } from "./account.js";

/** The proof, by a DNS record, that an agent belongs to a domain. */
export class Domain {
  readonly #account: Account;
  readonly #path: string;

  /** @internal */
  constructor(account: Account) {
    this.#account = account;
    this.#path = path`/agents/${account.id}/verify/domain`;
  }

  /** Returns the TXT record that proves `domain`. Add it, then call `check`. */
  claim(domain: string): Promise<DomainCheck> {
    const body = { domain };
    return this.#account.json({ method: "POST", path: this.#path, body, scope: "full" });
  }

  /** Has the directory look the record up now. */
  check(): Promise<DomainCheck> {
    return this.#account.directory.http.json({ path: this.#path });
  }
}
