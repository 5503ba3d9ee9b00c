// The claims to organisations that wait for the operator.

import { asOperator, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { plural, relativeTime } from "../../lib/format.js";
import { lookUp } from "../../lib/look-up.js";
import { currentPath } from "../../lib/root.js";
import { agentLink, verifiedDomain } from "../../ui/agent.js";
import { ask } from "../../ui/dialog.js";
import { action } from "../../ui/forms.js";
import { pagedTable, source } from "../../ui/lists.js";
import { badge, emptyState, page } from "../../ui/panels.js";
import { askToGrant, ownershipPanel } from "./ownership.js";

/** @typedef {OrgClaim & {org: Org | null, agent: Agent | null}} WeighedClaim */

/** @type {import("../../ui/lists.js").Columns<WeighedClaim>} */
const COLUMNS = {
  Org: ({ name, org }) => [
    h("a", { href: withQuery(currentPath(), { org: name }) }, h("b", {}, name)),
    h("small", { class: "muted line" }, plural(org?.agents ?? 0, "agent")),
    org?.owner && badge("warning", "Has an owner"),
  ],
  By: ({ claimant, agent }) => [
    agentLink(claimant),
    h("small", { class: "muted line" }, (agent && verifiedDomain(agent)) ?? "No verified domain"),
  ],
  Asked: ({ createdAt }) => relativeTime(createdAt),
  actions: (claim) =>
    h(
      "div",
      { class: "row buttons" },
      action("Grant", () => askToGrant(claim.name, claim.claimant), "small"),
      action("Reject", () => askToReject(claim), "small"),
    ),
};

/** @param {Visit} visit */
export default async function claims({ query, signal }) {
  const waiting = source(asOperator, "/admin/org-claims", "claims", { signal });
  /** @type {import("../../ui/lists.js").Source<WeighedClaim>} */
  const weighed = async (cursor) => {
    const { items, nextCursor } = await waiting(cursor);
    return { items: await Promise.all(items.map((it) => withEvidence(it, signal))), nextCursor };
  };
  const text = "An agent claims an organisation on its own Organisation page.";
  return page(
    {
      title: "Organisations",
      lead: "A claim waits here unless a verified domain proves it. An owner decides who may register in the organisation, and sets its rules.",
    },
    (await pagedTable(weighed, COLUMNS)) ??
      emptyState({ icon: "building", title: "No claim is waiting", text }),
    await ownershipPanel(query.get("org") ?? "", signal),
  );
}

/**
 * @param {OrgClaim} claim
 * @param {AbortSignal} signal
 * @returns {Promise<WeighedClaim>}
 */
async function withEvidence(claim, signal) {
  const [org, agent] = await Promise.all([
    lookUp(path`/orgs/${claim.name}`, signal),
    lookUp(path`/agents/${claim.claimant}`, signal),
  ]);
  return { ...claim, org, agent };
}

/** @param {OrgClaim} claim */
function askToReject({ id, name, claimant }) {
  ask({
    title: `Reject this claim to ${name}?`,
    text: `${claimant} is not told, and can claim it again.`,
    submit: "Reject",
    onSubmit: () => asOperator.delete(`/admin/org-claims/${id}`),
    done: "The claim is rejected.",
  });
}
