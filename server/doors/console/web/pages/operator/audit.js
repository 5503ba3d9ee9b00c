// Who changed what.

import { asOperator, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { relativeTime } from "../../lib/format.js";
import { navigate } from "../../lib/navigation.js";
import { currentPath } from "../../lib/root.js";
import { field, inlineForm, input } from "../../ui/forms.js";
import { pagedTable, source } from "../../ui/lists.js";
import { emptyState, page } from "../../ui/panels.js";

/** @type {import("../../ui/lists.js").Columns<AuditEntry>} */
const COLUMNS = {
  When: ({ at }) => relativeTime(at),
  Change: change,
  Subject: ({ subject }) =>
    h("a", { class: "mono", href: withQuery("/console/audit", { subject }) }, subject),
  By: ({ actor, subject }) =>
    actor === subject
      ? h("span", { class: "muted" }, "itself")
      : h("span", { class: "mono" }, actor),
};

/** @type {Record<string, (detail: AuditEntry["detail"]) => string>} For actions whose names say too little. */
const MEANINGS = {
  "org.federation": ({ domain }) => (domain ? `Turned on, at ${String(domain)}` : "Ended"),
  "peer.set": ({ effect, url, key }) =>
    (effect === "deny" ? "Denied" : "Allowed") + (url || key ? ", with a new pin" : ""),
  "peer.move": () => "Its pin has changed",
  "peer.forget": () => "Its pin and its standing are gone",
  "federation.rotate": () => "This directory has a new federation key",
  "encryption-key.set": () => "Callers seal to a new key",
  "encryption-key.remove": () => "New callers no longer seal",
};

/** @param {Visit} visit */
export default async function audit({ query, signal }) {
  const subject = query.get("subject");
  const filter = inlineForm(
    {
      submit: "Filter",
      look: "",
      onSubmit: (values) => navigate(withQuery(currentPath(), values)),
    },
    field(
      "Subject",
      input("subject", {
        value: subject,
        placeholder: "A Beam ID, an organisation or a peer's domain",
      }),
    ),
  );
  const text = subject
    ? "The subject must match whole."
    : "The first registration will be the first entry.";
  return page(
    { title: "Audit log", lead: "Every change to an account or a peer, the newest first." },
    filter,
    (await auditTable(subject, signal)) ?? emptyState({ icon: "list", title: "No entries", text }),
  );
}

/**
 * @param {string | null} subject
 * @param {AbortSignal} signal
 */
export function auditTable(subject, signal) {
  const entries = source(asOperator, "/admin/audit", "entries", {
    query: { subject, limit: 50 },
    signal,
  });
  return pagedTable(entries, COLUMNS);
}

/**
 * An operator's reason is there to be read. The rest is folded away.
 * @param {AuditEntry} entry
 */
function change({ action, detail: { reason, ...rest } }) {
  const particulars = Object.entries(rest).map(([name, value]) =>
    h(
      "small",
      { class: "muted line" },
      `${name}: `,
      typeof value === "string" ? value : JSON.stringify(value),
    ),
  );
  const name = h("b", {}, action);
  return [
    particulars.length > 0 ? h("details", {}, h("summary", {}, name), particulars) : name,
    action in MEANINGS && h("small", { class: "muted line" }, MEANINGS[action](rest)),
    typeof reason === "string" && h("small", { class: "muted line" }, "Reason: ", reason),
  ];
}
