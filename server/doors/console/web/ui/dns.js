// A TXT record to publish, and what DNS returns for it, asked until the record is there.

import { fill, h } from "../lib/dom.js";
import { exactTime } from "../lib/format.js";
import { explain } from "../lib/messages.js";
import { redraw } from "../lib/navigation.js";
import { poll } from "../lib/polling.js";
import { copyable } from "./code.js";
import { action } from "./forms.js";
import { facts, notice, panel } from "./panels.js";

const CHECK_INTERVAL = 5000;

/** Why DNS does not have a record. */
export const FINDINGS = {
  no_record: "There is no TXT record of that name. A new one can take some minutes to appear.",
  wrong_value: "That name has TXT records, but none with this value.",
  dns_error: "DNS failed, or did not answer.",
};

/** @param {TxtRecord | null} record */
export function recordPanel(record) {
  const parts = record && {
    Type: h("code", {}, "TXT"),
    Name: copyable(record.txtName, "the name"),
    Value: copyable(record.txtValue, "the value"),
  };
  return panel(
    { title: "Publish this record", lead: "At your DNS provider." },
    parts && facts(parts, "facts side-by-side"),
  );
}

/**
 * Stands in for `dnsPanel` until the record may have been published.
 * @param {boolean} hasRecord
 */
export function beforeLooking(hasRecord) {
  const lead = "Publish the record first: resolvers remember a missing one, often for an hour.";
  const start = hasRecord && action("Start looking", redraw, "primary");
  return panel({ title: "Wait for DNS", lead }, start && h("div", {}, start));
}

/**
 * @template {DnsCheck} Check
 * @param {object} watch
 * @param {() => Promise<Check>} watch.check Has the directory ask DNS.
 * @param {(check: Check) => boolean} watch.outdatesPage Whether the page must be drawn again.
 * @param {(check: Check) => HTMLElement} watch.findingOf
 * @param {AbortSignal} signal
 */
export function dnsPanel({ check, outdatesPage, findingOf }, signal) {
  const verdict = h("div", { role: "status" }, h("p", { class: "muted" }, "Asking DNS…"));
  const answer = h("div");

  /** Resolves to whether the record is still missing. */
  async function look() {
    const latest = await check();
    if (outdatesPage(latest)) {
      redraw();
      return false;
    }
    const finding = findingOf(latest);
    // A screen reader should hear news, not each look.
    if (finding.textContent !== verdict.textContent) fill(verdict, finding);
    fill(answer, answerOf(latest));
    return Boolean(latest.reason);
  }

  const onFailure = (/** @type {Error} */ error) => fill(verdict, notice("bad", explain(error)));
  void poll({ every: CHECK_INTERVAL, atOnce: true, signal, onFailure }, look);
  return panel(
    { title: "Wait for DNS", aside: action("Check now", look, "small") },
    verdict,
    answer,
  );
}

/** @param {DnsCheck} check */
function answerOf({ records, checkedAt, cachedFor }) {
  const lines = records.map((text) => h("div", {}, h("code", {}, text)));
  const seen = {
    "DNS returns": lines.length > 0 ? lines : "Nothing",
    Asked: exactTime(checkedAt),
    "Resolvers may repeat this for": cachedFor ? `${Math.ceil(cachedFor / 60)} min` : null,
  };
  return facts(seen, "facts side-by-side");
}
