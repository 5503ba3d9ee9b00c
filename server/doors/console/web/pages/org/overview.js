// An organisation's record, and whether it is private.

import { asAgent, path } from "../../lib/api.js";
import { ask } from "../../ui/dialog.js";
import { action } from "../../ui/forms.js";
import { orgFacts } from "../../ui/org.js";
import { panel } from "../../ui/panels.js";
import { orgPage } from "./frame.js";

const PRIVATE =
  "Only its members, you and the operator see its members' profiles, in search and everywhere else. Their IDs, addresses and keys stay public, and only rules keep senders out.";
const PUBLIC = "Anyone can read its members' profiles, and find those that are listed.";

/** @param {Visit} visit */
export default function overview(visit) {
  return orgPage(visit, { tab: "Overview" }, (org) => [
    panel({ title: "Record" }, orgFacts(org)),
    panel({
      title: org.private ? "It is private" : "It is public",
      lead: org.private ? PRIVATE : PUBLIC,
      aside: action(org.private ? "Make it public" : "Make it private", () => askToSwitch(org)),
    }),
  ]);
}

/** @param {Org} org */
function askToSwitch(org) {
  const state = org.private ? "public" : "private";
  ask({
    title: `Make ${org.name} ${state}?`,
    text: org.private ? PUBLIC : PRIVATE,
    submit: `Make it ${state}`,
    look: "primary",
    onSubmit: () => asAgent.call("PATCH", path`/orgs/${org.name}`, { private: !org.private }),
    done: `The organisation is ${state}.`,
  });
}
