// What the signed-in agent has sent and received.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { signedInAgent } from "../../lib/session.js";
import { emptyState, page } from "../../ui/panels.js";
import { callList } from "../calls/list.js";

/** @param {Visit} visit */
export default async function intents(visit) {
  const route = path`/agents/${signedInAgent().beamId}/intents`;
  const none = emptyState(
    { icon: "exchange", title: "No intents", text: "The echo agent answers any that you send it." },
    h("a", { class: "button", href: "/console/send" }, "Send an intent"),
  );
  const lead = "The newest first. Those that others sent and this agent refused are under Refused.";
  return page(
    { title: "Intents", lead },
    await callList(visit, { caller: asAgent, route, none, hasDirection: true }),
  );
}
