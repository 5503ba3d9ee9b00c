// What agents have reported about each other.

import { asOperator, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { relativeTime } from "../../lib/format.js";
import { redraw } from "../../lib/navigation.js";
import { agentLink } from "../../ui/agent.js";
import { action } from "../../ui/forms.js";
import { paged, source } from "../../ui/lists.js";
import { emptyState, page, panel, viewSwitch } from "../../ui/panels.js";
import { toast } from "../../ui/toast.js";

const VIEWS = { Open: "/console/reports", Closed: "/console/reports?status=closed" };

/** @param {Visit} visit */
export default async function reports({ query, signal }) {
  const status = query.get("status") ?? "open";
  const filed = source(asOperator, "/admin/reports", "reports", {
    query: { status, limit: 20 },
    signal,
  });
  const list = await paged(filed, h("div", { class: "stack" }), reportPanel);
  const text = "Any agent can report another, from its page or through the API.";
  return page(
    {
      title: "Reports",
      lead: "A report changes nothing until you act on it.",
      aside: viewSwitch("Status", VIEWS),
    },
    list ?? emptyState({ icon: "flag", title: `No ${status} reports`, text }),
  );
}

/** @param {AgentReport} report */
function reportPanel({ id, targetBeamId, reporterBeamId, reason, status, createdAt }) {
  async function close() {
    await asOperator.post(path`/admin/reports/${id}/close`);
    toast("The report is closed.");
    redraw();
  }
  const review = withQuery("/console/suspension", { agent: targetBeamId });
  const aside = [
    h("a", { class: "button small", href: review }, "Review the agent"),
    status === "open" && action("Close", close, "small"),
  ];
  const lead = ["Reported by ", agentLink(reporterBeamId), " ", relativeTime(createdAt)];
  return panel({ title: targetBeamId, lead, aside }, h("blockquote", {}, reason));
}
