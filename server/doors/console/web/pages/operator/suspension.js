// One agent's standing and history, to suspend or restore it. Search omits suspended agents, so
// this page asks for an address.

import { Refusal, asOperator, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { navigate } from "../../lib/navigation.js";
import { currentPath } from "../../lib/root.js";
import { agentLink, presence, trustMeter, verifiedDomain } from "../../ui/agent.js";
import { field, inlineForm, input } from "../../ui/forms.js";
import { notice, page, panel } from "../../ui/panels.js";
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
  /** @type {[Agent, HTMLElement | null]} */
  const [agent, history] = await Promise.all([
    asOperator.get(path`/agents/${beamId}`, { signal }),
    auditTable(beamId, signal),
  ]);
  return [
    panel(
      { title: agent.displayName, lead: agentLink(agent.beamId), aside: suspensionButton(agent) },
      h(
        "div",
        { class: "row" },
        presence(agent),
        trustMeter(agent.trustScore),
        verifiedDomain(agent),
      ),
    ),
    history,
  ];
}

/** @param {Error} error */
function explainAbsence(error) {
  if (error instanceof Refusal && [400, 404].includes(error.status)) {
    return notice("warning", "No agent has this address.");
  }
  throw error;
}
