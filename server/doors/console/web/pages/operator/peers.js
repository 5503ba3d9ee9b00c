// How this directory federates, and the domains at other directories that it knows.

import { asOperator } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/navigation.js";
import { copyable, prose } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { action, field, form, input, select } from "../../ui/forms.js";
import { paged, source, table } from "../../ui/lists.js";
import { badge, emptyState, facts, notice, page, panel } from "../../ui/panels.js";
import { toast } from "../../ui/toast.js";
import { peerPanel, setPeer } from "./peer.js";

/** @type {Record<Exclude<OwnFederation["mode"], "off">, string>} */
const MODES = {
  peers: "It deals only with the domains that you allow.",
  open: "It deals with every domain that you have not denied.",
};

/** @type {import("../../ui/lists.js").Columns<FederationRecord>} */
const DOMAIN_COLUMNS = {
  Org: ({ org }) => org,
  Domain: ({ domain }) => domain,
  Record: ({ txtName }) => copyable(txtName, "the name"),
};

/** @param {Visit} visit */
export default async function peers({ signal }) {
  const known = source(asOperator, "/admin/peers", "peers", { query: { limit: 20 }, signal });
  /** @type {[OwnFederation, HTMLElement | null]} */
  const [own, list] = await Promise.all([
    asOperator.get("/admin/federation", { signal }),
    paged(known, h("div", { class: "stack peers" }), peerPanel),
  ]);
  const text = "A domain is listed once an agent deals with it, or you allow or deny it.";
  return page(
    {
      title: "Peers",
      lead: "The domains at other directories. The first URL and key seen for each are pinned.",
      aside: action("Refresh", redraw),
    },
    ownPanel(own),
    list ?? emptyState({ icon: "globe", title: "No peers", text }),
    panel({ title: "Allow or deny a domain" }, peerForm()),
  );
}

/** @param {OwnFederation} own */
function ownPanel({ mode, url, key, domains }) {
  if (mode === "off") {
    const how =
      "Federation is off. To turn it on, set `BEAM_PUBLIC_URL`, set `BEAM_FEDERATION` to `peers` or `open`, and restart. What you allow or deny here holds from then on.";
    return notice("warning", prose(how));
  }
  const particulars = {
    Mode: h("div", { class: "row" }, badge("accent", mode), MODES[mode]),
    URL: url && copyable(url, "the URL"),
    Key: key && copyable(key, "the key"),
    // It is the same for every domain.
    "TXT value": domains.length > 0 && copyable(domains[0].txtValue, "the value"),
  };
  const none = "No organisation federates yet. Its owner turns that on, on its page Federation.";
  return panel(
    { title: "This directory", aside: action("Rotate the key", askToRotate, "small") },
    facts(particulars, "facts side-by-side"),
    domains.length > 0 ? table(domains, DOMAIN_COLUMNS) : h("p", { class: "muted" }, none),
  );
}

function askToRotate() {
  ask({
    title: "Rotate the federation key?",
    text: "The old key signs for the new one, so peers follow by themselves. Each organisation's TXT record changes, and its owner should publish the new one.",
    submit: "Rotate",
    onSubmit: () => asOperator.post("/admin/federation/key"),
    done: "The key is rotated.",
  });
}

function peerForm() {
  /** @param {Record<string, string>} values */
  async function onSubmit({ domain, effect, url, key }) {
    const peer = await setPeer(domain, { effect, url: url || null, key: key || null });
    toast(`${peer.domain} is ${peer.effect === "allow" ? "allowed" : "denied"}.`);
    redraw();
  }
  const fields = [
    field("Domain", input("domain", { placeholder: "quay.example", required: true })),
    field(
      "Effect",
      select("effect", { allow: "Allow", deny: "Deny" }),
      "A denial also holds for the names under it.",
    ),
    field(
      "URL",
      input("url", { type: "url", placeholder: "https://" }),
      "Optional. With a key it is pinned, and DNS is not asked.",
    ),
    field("Key", input("key"), "Optional. Its operator finds it on their page Peers."),
  ];
  return form({ submit: "Save", onSubmit }, h("div", { class: "columns" }, fields));
}
