// Gives an organisation's members addresses, by which agents at other directories reach them.

import { asAgent, asVisitor, isRefusal, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { redraw } from "../../lib/navigation.js";
import { prose } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { FINDINGS, beforeLooking, dnsPanel, recordPanel } from "../../ui/dns.js";
import { action, form } from "../../ui/forms.js";
import { notice, panel, steps } from "../../ui/panels.js";
import { orgAddress, orgPage } from "./frame.js";

/** @typedef {FederationRecord & DnsCheck} FederationCheck */

const OFF_AT_DIRECTORY =
  "Federation is off at this directory. Only its operator can turn it on, with `BEAM_FEDERATION` and `BEAM_PUBLIC_URL`.";

const WHY_NOT_FOUND = {
  ...FINDINGS,
  wrong_value:
    "That name must have this value, and no other record that begins with `v=beam1`. The value changes with this directory's key and URL.",
};

/** @type {FederationRecord | null} One that has just been made, and so is not looked for yet. */
let unpublished = null;

/** @param {Visit} visit */
export default function federation(visit) {
  const lead =
    "Federation gives each member an address at your domain, by which it deals with agents at other directories.";
  return orgPage(visit, { tab: "Federation", lead }, async (org) => {
    if (!(await directoryFederates(visit.signal)))
      return notice("warning", prose(OFF_AT_DIRECTORY));
    if (org.federatedDomain) return steps(await whileOn(org, visit.signal));
    return steps([startPanel(org), recordPanel(null), beforeLooking(false), rulesPanel(org)]);
  });
}

/** @param {AbortSignal} signal */
async function directoryFederates(signal) {
  try {
    return Boolean(await asVisitor.get("/federation", { signal }));
  } catch (error) {
    if (isRefusal(error, 403)) return false;
    throw error;
  }
}

/** @param {Org} org */
function startPanel({ name, domain }) {
  const title = "Turn it on";
  if (!domain) {
    const wayOn = h("a", { href: "/console/domain" }, "Verify a domain");
    const why = "You have no verified domain, and the addresses would end in it. ";
    return panel({ title }, notice("warning", why, wayOn));
  }
  async function onSubmit() {
    unpublished = await asAgent.call("PUT", path`/orgs/${name}/federation`);
    redraw();
  }
  return panel(
    { title, lead: prose(`\`name@${name}.beam.directory\` will also be \`name@${domain}\`.`) },
    form({ submit: "Turn federation on", onSubmit }),
  );
}

/**
 * @param {Org} org
 * @param {AbortSignal} signal
 */
async function whileOn(org, signal) {
  /** @type {() => Promise<FederationCheck>} */
  const check = () => asAgent.get(path`/orgs/${org.name}/federation`, { signal });
  const fresh = unpublished?.org === org.name ? unpublished : null;
  unpublished = null;
  const record = fresh ?? (await check());
  const outdatesPage = (/** @type {FederationCheck} */ { txtName, txtValue }) =>
    txtName !== record.txtName || txtValue !== record.txtValue;

  const lead = prose(`\`name@${org.name}.beam.directory\` is also \`name@${record.domain}\`.`);
  return [
    panel({ title: "It is on", lead, aside: endButton(org) }),
    recordPanel(record),
    fresh ? beforeLooking(true) : dnsPanel({ check, outdatesPage, findingOf }, signal),
    rulesPanel(org),
  ];
}

/** @param {FederationCheck} check */
function findingOf({ domain, reason }) {
  return reason
    ? notice("warning", prose(WHY_NOT_FOUND[reason]))
    : notice("good", `DNS has the record. Keep it: other directories find ${domain} by it.`);
}

/** @param {Org} org */
function rulesPanel({ name }) {
  const lead =
    "No agent is open to another directory until a rule allows the sender: `bot@quay.example`, `*@quay.example` or `*@*`. The rule can be the organisation's or the member's own.";
  const link = h("a", { class: "button", href: `${orgAddress(name)}/rules` }, "Edit the rules");
  return panel({ title: "Let senders in", lead: prose(lead) }, h("div", {}, link));
}

/** @param {Org} org */
function endButton({ name, federatedDomain }) {
  return action("End federation", () =>
    ask({
      title: `End federation for ${name}?`,
      text: `Its members lose their addresses at ${federatedDomain}, and mail to or from other directories that still waits here fails. Their Beam IDs and the rules stay.`,
      submit: "End it",
      onSubmit: () => asAgent.delete(path`/orgs/${name}/federation`),
      done: "Federation has ended. You can remove the record from DNS.",
    }),
  );
}
