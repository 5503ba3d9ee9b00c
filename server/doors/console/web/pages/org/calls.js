// The calls from and to an organisation's members.

import { asAgent, path } from "../../lib/api.js";
import { emptyState } from "../../ui/panels.js";
import { callList } from "../calls/list.js";
import { orgPage } from "./frame.js";

/** @param {Visit} visit */
export default function calls(visit) {
  const lead = "The calls from and to its members, the newest first. Payloads are not shown.";
  const text = "A call is listed if its sender or its recipient was a member at the time.";
  const none = emptyState({ icon: "exchange", title: "No calls", text });
  return orgPage(visit, { tab: "Calls", lead }, ({ name }) =>
    callList(visit, { caller: asAgent, route: path`/orgs/${name}/intents`, none }),
  );
}
