// Every call in the directory.

import { asOperator } from "../../lib/api.js";
import { emptyState, page } from "../../ui/panels.js";
import { callList } from "../calls/list.js";

/** @param {Visit} visit */
export default async function calls(visit) {
  const text = "Each intent that an agent sends will be listed here.";
  const none = emptyState({ icon: "exchange", title: "No calls", text });
  return page(
    {
      title: "Calls",
      lead: "Who called whom and how it ended, the newest first. Payloads are not shown.",
    },
    await callList(visit, { caller: asOperator, route: "/admin/intents", none }),
  );
}
