// Every agent with a Beam ID in the organisation, which its owner adopts or removes.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { agentLink } from "../../ui/agent.js";
import { ask } from "../../ui/dialog.js";
import { action } from "../../ui/forms.js";
import { pagedTable, source } from "../../ui/lists.js";
import { badge, emptyState } from "../../ui/panels.js";
import { orgPage } from "./frame.js";

const STEPS = {
  Adopt: {
    method: "PUT",
    text: "It inherits your verified domain, comes under the organisation's rules, and sees its private profiles.",
    done: "The agent is a member.",
  },
  Remove: {
    method: "DELETE",
    text: "It keeps its Beam ID, and loses your domain and any address at it. The organisation's rules no longer guard it.",
    done: "The agent is no longer a member.",
  },
  Free: {
    method: "DELETE",
    text: "The organisation's rules no longer guard this ID, whoever holds it.",
    done: "The ID is free of the rules.",
  },
};

/** @param {Visit} visit */
export default function members(visit) {
  const lead =
    "An agent that registers by invitation is a member. One that was here before becomes one when you adopt it.";
  return orgPage(visit, { tab: "Members", lead }, async (org) => {
    /** @type {import("../../ui/lists.js").Columns<OrgAgent>} */
    const columns = {
      Agent: ({ beamId, displayName, deleted }) =>
        deleted
          ? h("span", { class: "mono" }, beamId)
          : [agentLink(beamId), h("small", { class: "muted line" }, displayName)],
      Status: (agent) => standing(org, agent),
      actions: (agent) => h("div", { class: "row buttons" }, buttons(org, agent)),
    };
    const agents = source(asAgent, path`/orgs/${org.name}/members`, "agents", {
      query: { limit: 50 },
      signal: visit.signal,
    });
    const text = "Invite someone to register the first.";
    return (
      (await pagedTable(agents, columns)) ??
      emptyState({ icon: "person", title: "No agents", text })
    );
  });
}

/**
 * @param {Org} org
 * @param {OrgAgent} agent
 */
function standing({ owner }, { beamId, member, underRules, deleted }) {
  if (beamId === owner) return badge("accent", "Owner");
  if (member) return badge("good", "Member");
  return [
    deleted ? badge("neutral", "Deleted") : badge("warning", "Not a member"),
    underRules && h("small", { class: "muted line" }, "A former member, still under the rules."),
  ];
}

/**
 * @param {Org} org
 * @param {OrgAgent} agent
 */
function buttons({ name, owner }, { beamId, member, underRules, deleted }) {
  /** @param {keyof typeof STEPS} verb */
  function button(verb) {
    const { method, text, done } = STEPS[verb];
    const onSubmit = () => asAgent.call(method, path`/orgs/${name}/members/${beamId}`);
    const look = verb === "Adopt" ? "primary" : "danger";
    const title = `${verb} ${beamId}?`;
    return action(verb, () => ask({ title, text, submit: verb, look, onSubmit, done }), "small");
  }
  if (beamId === owner) return null;
  if (member) return button("Remove");
  return [!deleted && button("Adopt"), underRules && button("Free")];
}
