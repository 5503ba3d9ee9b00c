// An organisation's record, as its owner and the operator see it.

import { h } from "../lib/dom.js";
import { number, relativeTime } from "../lib/format.js";
import { agentLink } from "./agent.js";
import { facts } from "./panels.js";

/** @param {Org} org */
export function orgFacts({ owner, claimedAt, domain, federatedDomain, agents, members }) {
  const list = facts(
    {
      Owner: owner ? agentLink(owner) : "Nobody",
      Claimed: claimedAt && relativeTime(claimedAt),
      Domain: owner && (domain ?? "None. Members inherit the one that the owner verifies."),
      Addresses: federatedDomain && h("code", {}, `name@${federatedDomain}`),
      Agents: number(agents),
      Members: owner && number(members),
    },
    "facts side-by-side",
  );
  return h("div", { class: "org-facts" }, list);
}
