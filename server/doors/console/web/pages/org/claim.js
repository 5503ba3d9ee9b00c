// The organisations that the signed-in agent owns, and its claim to another.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { relativeTime } from "../../lib/format.js";
import { navigate, redraw } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { confirmation } from "../../ui/dialog.js";
import { action, field, form, input } from "../../ui/forms.js";
import { fullScopeView } from "../../ui/identity.js";
import { table } from "../../ui/lists.js";
import { notice, page, panel } from "../../ui/panels.js";
import { toast } from "../../ui/toast.js";
import { orgAddress } from "./frame.js";

/** @param {Visit} visit */
export default async function orgs({ signal }) {
  const { beamId, scope } = signedInAgent();
  if (scope !== "full") return fullScopeView("Organisation");
  /** @type {[{owned: string[], claim: OrgClaim | null}, Agent]} */
  const [{ owned, claim }, agent] = await Promise.all([
    asAgent.get(path`/agents/${beamId}/orgs`, { signal }),
    asAgent.get(path`/agents/${beamId}`, { signal }),
  ]);
  /** @type {Org | null} */
  const home = agent.org ? await asAgent.get(path`/orgs/${agent.org}`, { signal }) : null;

  const ownedTable = table(owned, {
    Yours: (name) => h("b", {}, name),
    actions: (name) => h("a", { class: "button small", href: orgAddress(name) }, `Manage ${name}`),
  });
  const lead =
    "An organisation's owner decides who may register in it, sets rules for all its members, and can trace their calls.";
  const isAnothers = home?.owner && home.owner !== beamId;
  return page(
    { title: "Organisation", lead },
    owned.length > 0 && ownedTable,
    isAnothers && notice("neutral", `This agent is in ${home.name}, which ${home.owner} owns.`),
    claim && waitingClaim(claim),
    claimPanel(home?.owner || claim ? "" : (home?.name ?? ""), claim),
  );
}

/** @param {OrgClaim} claim */
function waitingClaim({ name, createdAt }) {
  const lead = ["You asked ", relativeTime(createdAt), ". The operator grants or rejects it."];
  const aside = action("Check again", redraw, "small");
  return panel({ title: `Your claim to ${name} is waiting`, lead, aside });
}

/**
 * @param {string} suggestion
 * @param {OrgClaim | null} waiting
 */
function claimPanel(suggestion, waiting) {
  /** @param {Record<string, string>} values */
  async function onSubmit({ name }) {
    if (waiting && waiting.name !== name.toLowerCase()) {
      const text = `An agent has one waiting claim, so this can replace yours to ${waiting.name}.`;
      await confirmation({ title: "Replace your claim?", text, submit: "Replace" });
    }
    const reply = await asAgent.post("/orgs", { name });
    if (reply.status === "pending") return redraw();
    toast(`You own ${reply.name}.`);
    navigate(orgAddress(reply.name));
  }

  const lead = [
    "It is granted at once to its oldest agent, if that has ",
    h("a", { href: "/console/domain" }, "verified a domain"),
    " of the same name, such as acme.com. Any other claim waits for the operator.",
  ];
  const name = input("name", { value: suggestion, maxlength: 63, required: true });
  return panel(
    { title: "Claim an organisation", lead },
    form(
      { submit: "Claim it", onSubmit },
      field("Name", name, "The acme of clara@acme.beam.directory."),
    ),
  );
}
