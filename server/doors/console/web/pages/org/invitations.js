// The invitations to one organisation.

import { asAgent, path } from "../../lib/api.js";
import { invitationsEditor } from "../../ui/invitations.js";
import { orgPage } from "./frame.js";

/** @param {Visit} visit */
export default function invitations(visit) {
  const lead = "A new agent needs an invitation to register here, and is a member from then on.";
  return orgPage(visit, { tab: "Invitations", lead }, ({ name }) =>
    invitationsEditor({ caller: asAgent, route: path`/orgs/${name}/invitations` }, visit.signal),
  );
}
