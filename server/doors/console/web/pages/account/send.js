// Sends an intent to any agent, and goes on to its timeline.

import { path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { navigate } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { ECHO } from "../../ui/agent.js";
import { page } from "../../ui/panels.js";
import { sendForm } from "../../ui/send.js";

/** @param {Visit} visit */
export default function send({ query, signal }) {
  const onAccepted = (/** @type {string} */ nonce) =>
    signal.aborted || navigate(path`/console/intents/${nonce}`);
  const lead = `From ${signedInAgent().beamId}. The directory attests it in place of a signature.`;
  return page(
    { title: "Send an intent", lead },
    h("div", { class: "panel" }, sendForm({ to: query.get("to") ?? ECHO, onAccepted })),
  );
}
