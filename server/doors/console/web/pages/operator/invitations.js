// Everyone's invitations, and the operator's own.

import { asOperator } from "../../lib/api.js";
import { invitationsEditor } from "../../ui/invitations.js";
import { page } from "../../ui/panels.js";

/** @param {Visit} visit */
export default async function invitations({ signal }) {
  const lead =
    "A new agent needs one in a claimed organisation, and everywhere if registration is by invitation. Owners' invitations are listed too.";
  const issuer = { caller: asOperator, route: "/admin/invitations", choosesOrg: true };
  return page({ title: "Invitations", lead }, await invitationsEditor(issuer, signal));
}
