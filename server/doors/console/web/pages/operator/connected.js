// Who holds a socket.

import { asOperator } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/navigation.js";
import { agentLink, avatar } from "../../ui/agent.js";
import { action } from "../../ui/forms.js";
import { pagedTable, source } from "../../ui/lists.js";
import { emptyState, page } from "../../ui/panels.js";
import { suspensionButton } from "../../ui/suspension.js";

/** @type {import("../../ui/lists.js").Columns<Pick<Agent, "beamId">>} */
const COLUMNS = {
  Agent: ({ beamId }) => h("span", { class: "row" }, avatar(beamId, beamId), agentLink(beamId)),
  actions: ({ beamId }) => suspensionButton({ beamId, suspended: false }, "small"),
};

/** @param {Visit} visit */
export default async function connected({ signal }) {
  const connections = source(asOperator, "/admin/connections", "connections", {
    query: { limit: 50 },
    signal,
  });
  const list = await pagedTable(connections, COLUMNS);
  const text = "Agents that poll or have a webhook are not counted here.";
  return page(
    {
      title: "Connected",
      lead: "The agents that hold a socket, on any node.",
      aside: [
        h("a", { class: "button", href: "/?reachable=true" }, "All who are online"),
        action("Refresh", redraw),
      ],
    },
    list ?? emptyState({ icon: "plug", title: "No agent is connected", text }),
  );
}
