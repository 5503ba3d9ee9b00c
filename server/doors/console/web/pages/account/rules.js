// Who may write to the signed-in agent.

import { asAgent, path } from "../../lib/api.js";
import { signedInAgent } from "../../lib/session.js";
import { page } from "../../ui/panels.js";
import { HOW_RULES_WORK, rulesEditor } from "../../ui/rules.js";
import { deliveryOnlyNotice } from "./delivery-only.js";

/** @param {Visit} visit */
export default async function rules({ signal }) {
  const targetBeamId = signedInAgent().beamId;
  const editor = await rulesEditor({
    read: () => asAgent.get(path`/acl/${targetBeamId}`, { signal }),
    subject: "this agent",
    add: (terms) => asAgent.post("/acl", { ...terms, targetBeamId }),
    remove: ({ id }) => asAgent.delete(path`/acl/${id}`),
  });
  const lead = `${HOW_RULES_WORK} An intent to a member of an organisation must pass its owner's rules too, which are not shown here.`;
  return page({ title: "Rules", lead }, deliveryOnlyNotice(), editor);
}
