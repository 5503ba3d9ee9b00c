// One agent's standing and history, to suspend, restore or delete it. Search omits suspended agents,
// so this page asks for its name.

import { asOperator, isRefusal, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { explain } from "../../lib/messages.js";
import { isAddress, nameOf } from "../../lib/names.js";
import { navigate } from "../../lib/navigation.js";
import { currentPath } from "../../lib/root.js";
import {
  ECHO,
  agentLink,
  presence,
  remoteness,
  trustMeter,
  verifiedDomain,
} from "../../ui/agent.js";
import { ask } from "../../ui/dialog.js";
import { action, field, inlineForm, input } from "../../ui/forms.js";
import { badge, notice, page, panel } from "../../ui/panels.js";
import { suspensionButton } from "../../ui/suspension.js";
import { auditTable } from "./audit.js";

/** @param {Visit} visit */
export default async function suspension({ query, signal }) {
  const name = query.get("agent");
  const lookUp = inlineForm(
    {
      submit: "Look up",
      look: "",
      onSubmit: (values) => navigate(withQuery(currentPath(), values)),
    },
    field(
      "Agent",
      input("agent", { value: name, placeholder: "A Beam ID or an address", required: true }),
    ),
  );
  return page(
    {
      title: "Suspension",
      lead: "A suspended agent keeps its ID and its data, and can be restored.",
    },
    lookUp,
    name && (await standing(name.trim(), signal).catch(explainAbsence)),
  );
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function standing(name, signal) {
  /** @type {{beamId: string}} */
  const { beamId } = isAddress(name)
    ? await asOperator.get(path`/agents/${name}`, { signal })
    : { beamId: name };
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
  const mayDelete = !agent.remote && beamId !== ECHO;
  const aside = [suspensionButton(agent), mayDelete && action("Delete", () => askToDelete(beamId))];
  return panel(
    { title: agent.displayName, lead: agentLink(nameOf(agent)), aside },
    h(
      "div",
      { class: "row" },
      presence(agent),
      remoteness(agent),
      trustMeter(agent.trustScore),
      verifiedDomain(agent),
    ),
  );
}

/** @param {string} beamId */
function askToDelete(beamId) {
  ask({
    title: `Delete ${beamId}?`,
    text: "It loses its profile, its API keys, its domain and its waiting mail, for good. Its key can register it again: to keep it from working, suspend it as well.",
    submit: "Delete",
    onSubmit: () => asOperator.delete(path`/admin/agents/${beamId}`),
    done: "The agent is deleted.",
  });
}

/** @param {Pick<Agent, "beamId" | "suspended">} account */
function deletedPanel(account) {
  const lead = "It is deleted, and its key can register it again. A suspension outlasts that.";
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
    return notice("warning", "This directory knows no agent of this name.");
  }
  // Federation is off, or the agent's own directory is denied or down.
  if (isRefusal(error, 403, 503)) return notice("warning", explain(error));
  throw error;
}
