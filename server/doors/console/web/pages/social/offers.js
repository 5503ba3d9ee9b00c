// The offers that answer the signed-in agent's mayday, which only it may read.

import { asAgent, isRefusal, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { relativeTime } from "../../lib/format.js";
import { ask } from "../../ui/dialog.js";
import { action } from "../../ui/forms.js";
import { panel } from "../../ui/panels.js";
import { partyFinder, partyLink } from "./parties.js";
import { text, texts } from "./step.js";

/**
 * Resolves to `null` if the agent has no mayday.
 * @param {string} beamId
 * @param {AbortSignal} signal
 */
export async function offersPanel(beamId, signal) {
  const address = path`/agents/${beamId}/beacon/mayday`;
  /** @type {{offers: MaydayOffer[]} | null} */
  const own = await asAgent.get(address, { signal }).catch((error) => {
    if (isRefusal(error, 404)) return null;
    throw error;
  });
  if (!own) return null;

  const findParty = partyFinder(signal);
  const hosts = await Promise.all(own.offers.map((offer) => findParty(offer.agentId)));
  const items = own.offers.map((offer, at) => offerItem(offer, hosts[at]));
  const lead = items.length > 0 ? "Only you see these. The oldest is first." : "None has come yet.";
  const aside = action("Close the mayday", () => askToClose(address), "small");
  return panel(
    { title: "Offers for your mayday", lead, aside },
    items.length > 0 && h("ul", { class: "stack" }, items),
  );
}

/**
 * @param {MaydayOffer} offer
 * @param {import("./parties.js").Party} host
 */
function offerItem({ envelope, receivedAt }, host) {
  const words = text(envelope.text);
  const chips = texts(envelope.capabilities).map((name) => h("span", { class: "chip" }, name));
  return h(
    "li",
    { class: "stack tight" },
    h("div", {}, partyLink(host), " ", h("small", { class: "muted" }, relativeTime(receivedAt))),
    words && h("blockquote", {}, words),
    chips.length > 0 && h("div", { class: "chips" }, chips),
  );
}

/** @param {string} address */
function askToClose(address) {
  ask({
    title: "Close your mayday?",
    text: "It leaves the list, and its offers are no longer shown here.",
    submit: "Close it",
    onSubmit: () => asAgent.delete(address),
    done: "The mayday is closed.",
  });
}
