// Calls with how each ended, and why: an agent's own, an org's, or all of them.

import { isRefusal, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { duration, exactTime, relativeTime, sentence } from "../../lib/format.js";
import { explain } from "../../lib/messages.js";
import { recipientOf, senderOf } from "../../lib/names.js";
import { session } from "../../lib/session.js";
import { agentLink } from "../../ui/agent.js";
import { copyable, prose } from "../../ui/code.js";
import { pagedTable, source } from "../../ui/lists.js";
import { emptyState, facts, notice } from "../../ui/panels.js";
import { stageBadge } from "../../ui/stages.js";
import { LABELS, filterForm, filtersIn, outcomeSwitch } from "./filters.js";

/** @type {import("../../ui/lists.js").Columns<TracedCall>} */
const COLUMNS = {
  When: ({ at }) => relativeTime(at),
  Call: summary,
  Status: outcome,
};

/**
 * @param {Visit} visit
 * @param {object} list
 * @param {typeof import("../../lib/api.js").asAgent} list.caller
 * @param {string} list.route
 * @param {HTMLElement} list.none Shown if there are no calls at all.
 * @param {boolean} [list.hasDirection] Whether they are one agent's, and so sent or received.
 */
export async function callList({ query, signal }, { caller, route, none, hasDirection }) {
  const names = [...LABELS.keys()].filter((name) => hasDirection || name !== "direction");
  const filters = filtersIn(query, names);
  const calls = source(caller, route, "intents", { query: filters, signal });
  const list = await pagedTable(calls, COLUMNS).catch((error) => {
    // The form must stay, for the filter to be corrected in.
    if (!isRefusal(error, 400)) throw error;
    return notice("bad", explain(error, LABELS));
  });
  const text = "Each filter must match whole. Refused calls are kept for a week.";
  const noMatch = emptyState({ icon: "search", title: "No call matches", text });
  return h(
    "div",
    { class: "stack calls" },
    outcomeSwitch(filters),
    filterForm(filters, names),
    list ?? (Object.keys(filters).length > 0 ? noMatch : none),
  );
}

/** @param {TracedCall} call */
function summary(call) {
  const { intent, from, to, nonce, at, queued, refused, traceparent } = call;
  const hasPage = !refused && [from, to].includes(session.agent?.beamId ?? "");
  const particulars = facts({
    Nonce: copyable(nonce, "the nonce"),
    Time: exactTime(at),
    Way: queued ? "Mail" : "Live",
    "Trace parent": traceparent && copyable(traceparent, "the trace parent"),
  });
  /** @type {(role: string, name: string) => HTMLElement} */
  const party = (role, name) => h("small", { class: "muted line" }, role, agentLink(name));
  return [
    h("b", {}, hasPage ? h("a", { href: path`/console/intents/${nonce}` }, intent) : intent),
    party("from ", senderOf(call)),
    party("to ", recipientOf(call)),
    h("details", {}, h("summary", {}, "Details"), particulars),
  ];
}

/** @param {TracedCall} call */
function outcome(call) {
  const { errorCode, error, refusedBy, waitingFor, durationMs, refused } = call;
  // `error` is what the sender was told, which leaves the rule out.
  const reason = refusedBy || error || (waitingFor && `waiting for ${waitingFor}`);
  const hasTaken = !refused && typeof durationMs === "number";
  return [
    h(
      "div",
      { class: "row" },
      stageBadge(call),
      errorCode && h("code", {}, errorCode),
      hasTaken && h("small", { class: "muted" }, `after ${duration(durationMs)}`),
    ),
    reason && h("small", { class: "line" }, prose(sentence(reason))),
  ];
}
