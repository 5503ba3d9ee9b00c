// What DNS returns for a domain's record, asked until the record is there.

import { asAgent, path } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { exactTime } from "../../lib/format.js";
import { explain } from "../../lib/messages.js";
import { redraw } from "../../lib/navigation.js";
import { poll } from "../../lib/polling.js";
import { signedInAgent } from "../../lib/session.js";
import { action } from "../../ui/forms.js";
import { facts, notice, panel } from "../../ui/panels.js";

const CHECK_INTERVAL = 5000;

const FINDINGS = {
  no_record: "There is no TXT record of that name. A new one can take some minutes to appear.",
  wrong_value: "That name has TXT records, but none with this value.",
  dns_error: "DNS failed, or did not answer.",
};

/**
 * @param {DomainClaim} claim
 * @param {AbortSignal} signal
 */
export function dnsPanel(claim, signal) {
  const address = path`/agents/${signedInAgent().beamId}/verify/domain`;
  const verdict = h("div", { role: "status" }, h("p", { class: "muted" }, "Asking DNS…"));
  const answer = h("div");

  /** Resolves to whether the record is still missing. */
  async function look() {
    /** @type {DomainCheck} */
    const check = await asAgent.get(address, { signal });
    if (check.verified !== claim.verified || check.domain !== claim.domain) {
      redraw();
      return false;
    }
    const finding = findingOf(check);
    // A screen reader should hear news, not each look.
    if (finding.textContent !== verdict.textContent) fill(verdict, finding);
    fill(answer, answerOf(check));
    return Boolean(check.reason);
  }

  const onFailure = (/** @type {Error} */ error) => fill(verdict, notice("bad", explain(error)));
  void poll({ every: CHECK_INTERVAL, atOnce: true, signal, onFailure }, look);
  return panel(
    { title: "Wait for DNS", aside: action("Check now", look, "small") },
    verdict,
    answer,
  );
}

/** @param {DomainCheck} check */
function findingOf({ domain, verified, reason }) {
  if (!reason)
    return notice(
      "good",
      `The domain ${domain} is verified. Keep the record: it is checked daily.`,
    );
  return notice(
    "warning",
    FINDINGS[reason],
    verified && " The domain is still verified, but needs its record.",
  );
}

/** @param {DomainCheck} check */
function answerOf({ records, checkedAt, cachedFor }) {
  const lines = records.map((text) => h("div", {}, h("code", {}, text)));
  const seen = {
    "DNS returns": lines.length > 0 ? lines : "Nothing",
    Asked: exactTime(checkedAt),
    "Resolvers may repeat this for": cachedFor ? `${Math.ceil(cachedFor / 60)} min` : null,
  };
  return facts(seen, "facts side-by-side");
}
