// What the signed-in agent has sent and received.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { relativeTime } from "../../lib/format.js";
import { signedInAgent } from "../../lib/session.js";
import { pagedTable, source } from "../../ui/lists.js";
import { emptyState, page, viewSwitch } from "../../ui/panels.js";
import { stageBadge } from "../../ui/stages.js";

const VIEWS = {
  All: "/console/intents",
  Sent: "/console/intents?direction=sent",
  Received: "/console/intents?direction=received",
};

/** @param {Visit} visit */
export default async function intents({ query, signal }) {
  const { beamId } = signedInAgent();
  const options = { query: { direction: query.get("direction") }, signal };
  /** @type {import("../../ui/lists.js").Columns<Intent>} */
  const columns = {
    Intent: ({ nonce, intent }) => h("a", { href: path`/console/intents/${nonce}` }, intent),
    With: ({ from, to }) => [
      h("span", { class: "muted" }, from === beamId ? "to " : "from "),
      h("span", { class: "mono" }, from === beamId ? to : from),
    ],
    Way: ({ queued }) => (queued ? "Mail" : "Live"),
    Status: stageBadge,
    When: ({ timeline }) => relativeTime(timeline[0].at),
  };
  const list = await pagedTable(
    source(asAgent, path`/agents/${beamId}/intents`, "intents", options),
    columns,
  );
  const none = emptyState(
    { icon: "exchange", title: "No intents", text: "The echo agent answers any that you send it." },
    h("a", { class: "button", href: "/console/send" }, "Send an intent"),
  );
  return page(
    {
      title: "Intents",
      lead: "The newest first. Each has its timeline.",
      aside: viewSwitch("Direction", VIEWS),
    },
    list ?? none,
  );
}
