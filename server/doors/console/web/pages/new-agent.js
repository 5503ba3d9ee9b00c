// Makes an agent. Its ID is registered only from the file that was saved, chosen anew from the
// visitor's disk, so that nobody ends up with an ID whose key is lost.

import { Refusal, asVisitor, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { signInWith } from "../lib/held-key.js";
import { newIdentityFile } from "../lib/identity.js";
import { lookUp } from "../lib/look-up.js";
import { navigate } from "../lib/navigation.js";
import { field, form, input } from "../ui/forms.js";
import { identityField, noSigningNotice } from "../ui/identity.js";
import { notice, page, panel } from "../ui/panels.js";
import { toast } from "../ui/toast.js";

const NAME = /^[a-z0-9_-]{1,63}$/;

/** A browser needs the file's address only until its download has begun. */
const DOWNLOAD_TIME = 60_000;

/** @type {Record<string, string>} By error code. */
const REFUSALS = {
  ID_TAKEN: "this ID belongs to another key. Make a file with another name",
  ORG_CLAIMED: "this organisation admits new agents only by invitation. Ask its owner for one",
  INVITATION_REQUIRED:
    "this directory admits new agents only by invitation. Ask its operator for one",
};

/** @type {Map<string, File>} By ID, so that a file that is saved twice has the same key. */
const unregistered = new Map();

/** @param {Visit} visit */
export default async function newAgent({ query, signal }) {
  const heading = {
    title: "Make an agent",
    lead: "An agent is a Beam ID and a private key. The key is made in this page, and never sent.",
  };
  const obstacle = await noSigningNotice(
    "`beam-directory identity new` and `beam-directory register` make an agent on the command line.",
  );
  if (obstacle) return page(heading, obstacle);

  const org = input("org", { maxlength: 63 });
  const invitation = input("invitation");
  function takeInvitation() {
    const link = new URLSearchParams(location.hash.slice(1));
    org.value = link.get("org") ?? org.value;
    invitation.value = link.get("invitation") ?? invitation.value;
    org.dispatchEvent(new Event("change"));
  }
  takeInvitation();
  addEventListener("hashchange", takeInvitation, { signal });

  const next = query.get("next") ?? "";
  const steps = [
    fileStep(org, invitation),
    registrationStep(invitation, next.startsWith("/console/") ? next : "/console/account"),
  ];
  return page(
    heading,
    h(
      "ol",
      { class: "steps" },
      steps.map((step) => h("li", {}, step)),
    ),
  );
}

/**
 * @param {HTMLInputElement} org
 * @param {HTMLInputElement} invitation
 */
function fileStep(org, invitation) {
  const name = input("name", { maxlength: 160, required: true });
  const address = h("code");
  const showAddress = () => fill(address, addressOf(name.value || "name", org.value));
  for (const control of [name, org])
    for (const event of ["input", "change"]) control.addEventListener(event, showAddress);
  showAddress();
  const outcome = h("div", { class: "stack tight", role: "status" });

  async function onSubmit() {
    fill(outcome);
    const beamId = addressOf(name.value, org.value);
    const orgName = checkAddress(beamId);
    /** @type {[Agent | null, Org | null]} */
    const [taken, orgRecord] = await Promise.all([
      lookUp(path`/agents/${beamId}`),
      orgName && lookUp(path`/orgs/${orgName}`),
    ]);
    if (taken) throw new Error(`name: ${beamId} is taken. Choose another`);

    const file = unregistered.get(beamId) ?? (await newIdentityFile(beamId));
    unregistered.set(beamId, file);
    download(file);
    fill(
      outcome,
      notice("good", ["Your browser is saving ", h("code", {}, file.name), ". Choose it below."]),
      orgRecord?.claimed && !invitation.value && notice("warning", `${REFUSALS.ORG_CLAIMED}.`),
    );
  }

  const fields = [
    field("Name", name, "Letters, digits, - and _."),
    field("Organisation", org, "Optional. Leave it empty for an agent of your own."),
  ];
  return panel(
    {
      title: "Save its identity file",
      lead: "Whoever has this file is the agent. Keep it safe: nobody can make it again.",
    },
    form(
      { submit: "Save the identity file", onSubmit },
      h("div", { class: "columns" }, fields),
      h("p", {}, h("span", { class: "muted" }, "Its Beam ID will be "), address),
    ),
    outcome,
  );
}

/**
 * @param {HTMLInputElement} invitation
 * @param {string} next Where to go afterwards.
 */
function registrationStep(invitation, next) {
  const file = identityField();

  async function onSubmit() {
    const identity = await file.read();
    const { beamId, publicKey } = identity;
    const token = tokenIn(invitation.value);
    const { unconfirmed } = await asVisitor
      .post("/agents/register", { beamId, publicKey, apiKey: false, invitation: token || null })
      .catch((error) => {
        throw plainly(error, token);
      });
    unregistered.delete(beamId);
    await signInWith(identity);
    // The invitation leaves the browser's history.
    history.replaceState(null, "", location.pathname);
    navigate(next);
    toast(
      unconfirmed
        ? `${beamId} is back, and stays unlisted until you save its profile.`
        : `${beamId} is registered, and you are signed in.`,
    );
  }

  return panel(
    {
      title: "Register it",
      lead: "Choose the file that you saved, which shows that you have it. One from the command line will do too.",
    },
    form(
      { submit: "Register and sign in", onSubmit },
      file.element,
      field("Invitation", invitation, "Only if you were given one: its token or its link."),
    ),
  );
}

/**
 * A whole address may have been typed as the name.
 * @param {string} name
 * @param {string} org
 */
function addressOf(name, org) {
  const host = [org.trim(), "beam.directory"].filter(Boolean).join(".");
  return (name.includes("@") ? name.trim() : `${name.trim()}@${host}`).toLowerCase();
}

/**
 * Returns its organisation, if it has one.
 * @param {string} beamId
 */
function checkAddress(beamId) {
  const [, name, org] = /^([^@]*)@(?:(.*)\.)?beam\.directory$/.exec(beamId) ?? [];
  const rule = "use 1 to 63 of the letters a to z, digits, - and _";
  if (!NAME.test(name ?? "")) throw new Error(`name: ${rule}`);
  if (org !== undefined && !NAME.test(org)) throw new Error(`org: ${rule}`);
  return org;
}

/** @param {string} text A token, or the link that has it. */
function tokenIn(text) {
  return new URLSearchParams(text.trim().split("#")[1]).get("invitation") ?? text.trim();
}

/**
 * @param {Error} error
 * @param {string} token
 */
function plainly(error, token) {
  if (!(error instanceof Refusal && error.code in REFUSALS)) return error;
  return new Error(
    token && error.code !== "ID_TAKEN"
      ? "invitation: it is mistyped, used up, over, or not for this ID. Ask for another"
      : REFUSALS[error.code],
  );
}

/** @param {File} file */
function download(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIME);
}
