// The page of one intent.

import { h } from "../../lib/dom.js";
import { recipientOf, senderOf } from "../../lib/names.js";
import { agentLink } from "../../ui/agent.js";
import { copyable } from "../../ui/code.js";
import { followIntent } from "../../ui/intent.js";
import { facts, page, panel } from "../../ui/panels.js";

/** @param {Visit} visit */
export default async function timeline({ params: { nonce }, signal }) {
  const { intent, controls, content } = await followIntent(nonce, signal);
  const envelope = facts({
    From: agentLink(senderOf(intent)),
    To: agentLink(recipientOf(intent)),
    Way: intent.queued ? "Mail: at least once" : "Live: at most once",
    Nonce: copyable(intent.nonce, "the nonce"),
  });
  return page(
    { title: intent.intent, aside: controls },
    h("div", { class: "with-aside" }, content, panel({ title: "Envelope" }, envelope)),
  );
}
