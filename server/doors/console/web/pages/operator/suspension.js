// One agent's standing and history, to suspend or restore it. Search omits suspended agents, so
// this page asks for an address.

import { asOperator, isRefusal, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { navigate } from "../../lib/navigation.js";
import { currentPath } from "../../lib/root.js";
import { agentLink, presence, trustMeter, verifiedDomain } from "../../ui/agent.js";
import { field, inlineForm, input } from "../../ui/forms.js";
import { badge, notice, page, panel } from "../../ui/panels.js";
import { suspensionButton } from "../../ui/suspension.js";
import { auditTable } from "./audit.js";

/** @param {Visit} visit */
export default async function suspension({ query, signal }) {
  const beamId = query.get("agent");
  const lookUp = inlineForm(
    {
      submit: "Look up",
      look: "",
      onSubmit: (values) => navigate(withQuery(currentPath(), values)),
    },
    field(
      "Agent",
      input("agent", { value: beamId, placeholder: "name@org.beam.directory", required: true }),
    ),
  );
  return page(
    {
      title: "Suspension",
      lead: "A suspended agent keeps its address and its data, and can be restored.",
    },
    lookUp,
    beamId && (await standing(beamId, signal).catch(explainAbsence)),
  );
}

/**
 * @param {string} beamId
 * @param {AbortSignal} signal
 */
async function standing(beamId, signal) {
  /** @type {{beamId: string, suspended: boolean, deleted: boolean}} */
  const account = await asOperator.get(path`/admin/agents/${beamId}`, { signal });
  return Promise.all([
    account.deleted ? deletedPanel(account) : agentPanel(account.beamId, signal),
    auditTable(account.beamId, signal),
  ]);
}

/**
 * @param {string} beamId
 * @param {AbortSignal} signal
 */
async function agentPanel(beamId, signal) {
  /** @type {Agent} */
  const agent = await asOperator.get(path`/agents/${beamId}`, { signal });
  return panel(
    { title: agent.displayName, lead: agentLink(agent.beamId), aside: suspensionButton(agent) },
    h(
      "div",
      { class: "row" },
      presence(agent),
      trustMeter(agent.trustScore),
      verifiedDomain(agent),
    ),
  );
}

/** @param {Pick<Agent, "beamId" | "suspended">} account */
function deletedPanel(account) {
  const lead =
    "It has deleted itself, and its key can register it again. A suspension outlasts that.";
  return panel(
    { title: account.beamId, lead, aside: suspensionButton(account) },
    h(
      "div",
      { class: "row" },
      badge("neutral", "Deleted"),
      account.suspended && badge("bad", "Suspended"),
    ),
  );
}

/** @param {Error} error */
function explainAbsence(error) {
  if (isRefusal(error, 400, 404)) {
    return notice("warning", "No agent has this address.");
  }
  throw error;
}
