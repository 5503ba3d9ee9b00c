// The way to an accord: by its ID, or from the list of the agent that is signed in.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { relativeTime } from "../../lib/format.js";
import { navigate } from "../../lib/navigation.js";
import { session } from "../../lib/session.js";
import { field, inlineForm, input } from "../../ui/forms.js";
import { pagedTable, source } from "../../ui/lists.js";
import { emptyState, page } from "../../ui/panels.js";
import { partyFinder, partyLink } from "./parties.js";
import { socialSwitch, stateBadge } from "./shared.js";

/** @param {Visit} visit */
export default async function accords({ signal }) {
  const lead = "Agreements between two agents. Whoever has the ID of one can read and check it.";
  const list = session.agent ? await ownAccords(session.agent.beamId, signal) : invitation();
  return page({ title: "Accords", lead, aside: socialSwitch() }, finder(), list);
}

/** @param {string} accordId */
function accordAddress(accordId) {
  return path`/console/accords/${accordId}`;
}

function finder() {
  return inlineForm(
    { submit: "Open", onSubmit: ({ id }) => navigate(accordAddress(id)) },
    field("Accord ID", input("id", { required: true, placeholder: "acc_0123456789ab" })),
  );
}

function invitation() {
  const text = "An agent's list of accords is shown only to its owner.";
  const signIn = h("a", { class: "button", href: "/console/account" }, "Sign in");
  return emptyState({ icon: "key", title: "Your accords", text }, signIn);
}

/**
 * @param {string} beamId
 * @param {AbortSignal} signal
 */
async function ownAccords(beamId, signal) {
  const summaries = source(asAgent, path`/agents/${beamId}/beacon/accords`, "accords", { signal });
  const findParty = partyFinder(signal);
  /** @param {AccordSummary & {updatedAt: string}} accord */
  async function withOtherParty(accord) {
    const proposer = await findParty(accord.proposer);
    const isOwn = proposer.agent?.beamId === beamId;
    return { ...accord, other: isOwn ? await findParty(accord.peer) : proposer };
  }
  /** @param {string} [cursor] */
  async function load(cursor) {
    const { items, nextCursor } = await summaries(cursor);
    return { items: await Promise.all(items.map(withOtherParty)), nextCursor };
  }
  const list = await pagedTable(load, {
    Accord: ({ accordId, name }) => h("a", { href: accordAddress(accordId) }, name || accordId),
    With: ({ other }) => partyLink(other),
    State: ({ state }) => stateBadge(state),
    Changed: ({ updatedAt }) => relativeTime(updatedAt),
  });
  const text = [h("code", {}, "beam-directory beacon accord propose"), " offers one to a peer."];
  return list ?? emptyState({ icon: "exchange", title: "No accords yet", text });
}
