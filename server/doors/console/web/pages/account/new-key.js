// Makes an API key, by a request that is signed in the page.

import { fill, h } from "../../lib/dom.js";
import { heldIdentity } from "../../lib/held-key.js";
import { DIRECTORY_URL } from "../../lib/root.js";
import { signedInAgent } from "../../lib/session.js";
import { createApiKey } from "../../lib/signed.js";
import { copyable } from "../../ui/code.js";
import { checkbox, field, form, select } from "../../ui/forms.js";
import { identityField, noSigningNotice } from "../../ui/identity.js";
import { facts, panel } from "../../ui/panels.js";
import { revealSecret, warnIfLost } from "../../ui/secret.js";

/** @type {Record<string, {label: string, hint: string, terms: {scope: ApiKey["scope"], deliveryOnly?: true}}>} */
const KINDS = {
  delivery: {
    label: "Delivery only",
    hint: "It sends and receives, and changes nothing about the agent. Use this one in a URL, which may be logged.",
    terms: { scope: "run", deliveryOnly: true },
  },
  run: {
    label: "Run",
    hint: "It sends and receives, and can change the profile and the rules.",
    terms: { scope: "run" },
  },
  full: {
    label: "Full",
    hint: "It can do everything, up to replacing the signing key and deleting the agent.",
    terms: { scope: "full" },
  },
};

export async function newKeyPanel() {
  const obstacle = await noSigningNotice("`beam-directory key` makes one on the command line.");
  return panel({ title: "Make an API key" }, obstacle ?? keyForm());
}

function keyForm() {
  const { beamId } = signedInAgent();
  const held = heldIdentity();
  const file = identityField();

  const labels = Object.entries(KINDS).map(([name, { label }]) => [name, label]);
  const kind = select("kind", Object.fromEntries(labels));
  const hint = h("span", {}, KINDS[kind.value].hint);
  kind.addEventListener("change", () => fill(hint, KINDS[kind.value].hint));

  /** @param {Record<string, string>} values */
  async function onSubmit({ kind, shared }) {
    const identity = held ?? (await file.read());
    if (identity.beamId !== beamId)
      throw new Error(`this is the file of ${identity.beamId}, and you are signed in as ${beamId}`);
    const terms = { ...KINDS[kind].terms, shared: Boolean(shared) };
    const key = await warnIfLost(createApiKey(identity, terms), "a key");
    const url = `${DIRECTORY_URL}/k/${key.apiKey}`;
    await revealSecret(
      { topic: "keys", id: key.id, title: `Your new key: ${KINDS[kind].label.toLowerCase()}` },
      facts({
        ID: h("code", {}, key.id),
        Key: copyable(key.apiKey, "the key"),
        "In a URL, for clients that take nothing else":
          key.deliveryOnly && copyable(url, "the URL"),
      }),
    );
  }

  return form(
    { submit: "Make the key", onSubmit },
    field("Scope", kind, hint),
    checkbox("shared", "Shared", "Several workers can be connected with it, and take turns."),
    !held && file.element,
  );
}
