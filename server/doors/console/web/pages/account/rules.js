// Who may write to the signed-in agent.

import { asAgent, path } from "../../lib/api.js";
import { signedInAgent } from "../../lib/session.js";
import { page } from "../../ui/panels.js";
import { HOW_RULES_WORK, rulesEditor } from "../../ui/rules.js";

/** @param {Visit} visit */
export default async function rules({ signal }) {
  const targetBeamId = signedInAgent().beamId;
  const { rules } = await asAgent.get(path`/acl/${targetBeamId}`, { signal });
  const editor = rulesEditor({
    rules,
    subject: "this agent",
    add: (terms) => asAgent.post("/acl", { ...terms, targetBeamId }),
    remove: ({ id }) => asAgent.delete(path`/acl/${id}`),
  });
  return page({ title: "Rules", lead: HOW_RULES_WORK }, editor);
}
