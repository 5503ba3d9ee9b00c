// Who may write to an organisation's members.

import { asAgent, path } from "../../lib/api.js";
import { HOW_RULES_WORK, rulesEditor } from "../../ui/rules.js";
import { orgPage } from "./frame.js";

/** @param {Visit} visit */
export default function rules(visit) {
  const lead = `An intent to a member must pass these rules and the member's own. ${HOW_RULES_WORK}`;
  return orgPage(visit, { tab: "Rules", lead }, ({ name }) =>
    rulesEditor({
      read: () => asAgent.get(path`/orgs/${name}/rules`, { signal: visit.signal }),
      subject: `the members of ${name}`,
      add: (terms) => asAgent.post(path`/orgs/${name}/rules`, terms),
      remove: ({ id }) => asAgent.delete(path`/orgs/${name}/rules/${id}`),
    }),
  );
}
