// Who owns one organisation, which the operator grants, transfers or releases.

import { asOperator, isRefusal, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { lookUp } from "../../lib/look-up.js";
import { remember, redraw } from "../../lib/navigation.js";
import { currentPath } from "../../lib/root.js";
import { ask } from "../../ui/dialog.js";
import { action, field, inlineForm, input } from "../../ui/forms.js";
import { orgFacts } from "../../ui/org.js";
import { notice, panel } from "../../ui/panels.js";

/**
 * @param {string} name Empty until one is looked up.
 * @param {AbortSignal} signal
 */
export async function ownershipPanel(name, signal) {
  /** @param {Record<string, string>} values */
  function onSubmit({ org }) {
    // Not `navigate`, which would scroll away from the answer.
    remember(withQuery(currentPath(), { org: org.toLowerCase() }));
    redraw();
  }
  const finder = inlineForm(
    { submit: "Look up", look: "", onSubmit },
    field("Organisation", input("org", { value: name, required: true })),
  );
  const heading = { title: "Grant, transfer or release", lead: "No claim is needed for these." };
  return panel(heading, finder, name !== "" && (await standing(name, signal)));
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function standing(name, signal) {
  /** @type {Org | null} */
  let org;
  try {
    org = await lookUp(path`/orgs/${name}`, signal);
  } catch (error) {
    if (!isRefusal(error, 400)) throw error;
    return notice(
      "bad",
      "An organisation's name has 1 to 63 of the letters a to z, digits, - and _.",
    );
  }
  const buttons = [
    action(org?.owner ? "Transfer" : "Give it an owner", () => askToGrant(name)),
    org?.owner && action("Release", () => askToRelease(name)),
  ];
  return [
    org ? orgFacts(org) : h("p", { class: "muted" }, "Nobody uses this organisation yet."),
    h("div", { class: "row" }, buttons),
  ];
}

/**
 * @param {string} name
 * @param {string} [claimant] Without one, the operator names the owner.
 */
export async function askToGrant(name, claimant) {
  // Afresh, since it may have been given to someone while the page was open.
  /** @type {Org | null} */
  const org = await lookUp(path`/orgs/${name}`);
  const verb = org?.owner ? "Transfer" : "Grant";
  ask(
    {
      title: `${verb} ${name}${claimant ? ` to ${claimant}` : ""}?`,
      text: org?.owner
        ? `${org.owner} owns it now, and loses it. Its members stay, and its invitations end.`
        : "From then on, a new agent in it needs the owner's invitation.",
      submit: verb,
      look: org?.owner ? "danger" : "primary",
      onSubmit: ({ owner = claimant }) =>
        asOperator.call("PUT", path`/admin/orgs/${name}`, { owner }),
      done: `The organisation ${name} has its new owner.`,
    },
    ...(claimant
      ? []
      : [field("New owner", input("owner", { required: true }), "An agent's Beam ID.")]),
  );
}

/** @param {string} name */
function askToRelease(name) {
  ask({
    title: `Release ${name}?`,
    text: "Anyone can then register in it. Its agents keep their Beam IDs, and lose their addresses and the owner's domain, rules and privacy.",
    submit: "Release",
    onSubmit: () => asOperator.delete(path`/admin/orgs/${name}`),
    done: `The organisation ${name} is open to all.`,
  });
}
