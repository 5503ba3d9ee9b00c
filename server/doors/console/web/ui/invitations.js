// Invitations, listed, made and revoked: an org's by its owner, or everyone's by the operator.

import { h } from "../lib/dom.js";
import { exactTime, number, plural, relativeTime } from "../lib/format.js";
import { DIRECTORY_URL } from "../lib/root.js";
import { copyable } from "./code.js";
import { ask } from "./dialog.js";
import { action, field, form, input } from "./forms.js";
import { pagedTable, source } from "./lists.js";
import { emptyState, facts, panel } from "./panels.js";
import { forgetSecret, revealSecret, secretsAbout, warnIfLost } from "./secret.js";

/**
 * @typedef {object} Issuer
 * @property {typeof import("../lib/api.js").asAgent} caller
 * @property {string} route Lists and makes them.
 * @property {boolean} [choosesOrg]
 */

/**
 * @param {Issuer} issuer
 * @param {AbortSignal} signal
 */
export async function invitationsEditor(issuer, signal) {
  const { caller, route } = issuer;
  /** @type {import("./lists.js").Columns<Invitation>} */
  const columns = {
    ID: ({ id }) => id,
    For: ({ org }) => org ?? "Any ID outside the claimed organisations",
    Admits: ({ usesLeft }) => `${number(usesLeft)} more`,
    Ends: ({ expiresAt }) => relativeTime(expiresAt),
    actions: (invitation) => action("Revoke", () => askToRevoke(issuer, invitation), "small"),
  };
  const list = await pagedTable(source(caller, route, "invitations", { signal }), columns);
  const text = "One that is used up or over is no longer listed.";
  return [
    panel({ title: "Invite someone" }, invitationForm(issuer)),
    secretsAbout(route),
    list ?? emptyState({ icon: "ticket", title: "No open invitations", text }),
  ];
}

/** @param {Issuer} issuer */
function invitationForm({ caller, route, choosesOrg }) {
  /** @param {Record<string, string>} values */
  async function onSubmit({ org, uses, expiresIn }) {
    const terms = { org: org || undefined, uses: Number(uses), expiresIn: Number(expiresIn) };
    /** @type {Invitation & {token: string}} */
    const made = await warnIfLost(caller.post(route, terms), "an invitation");
    await revealSecret(
      { role: caller.role, topic: route, id: made.id, title: `Invitation ${made.id}` },
      facts({
        Link: copyable(linkTo(made), "the link"),
        "Token, for the command line and the SDKs": copyable(made.token, "the token"),
        Admits: `${plural(made.usesLeft, "agent")}, until ${exactTime(made.expiresAt)}`,
      }),
    );
  }

  /** @type {(name: string, value: number, max: number) => HTMLElement} */
  const count = (name, value, max) =>
    input(name, { type: "number", value, min: 1, max, required: true });
  return form(
    { submit: "Make the invitation", onSubmit },
    choosesOrg && field("Organisation", input("org"), "Optional. It then admits to this one only."),
    h(
      "div",
      { class: "columns" },
      field("Agents", count("uses", 1, 1_000_000), "How many can register with it."),
      field("Hours", count("expiresIn", 168, 87_600), "How long it lasts. A week has 168."),
    ),
  );
}

/**
 * The token is in the fragment, which a browser sends to no server.
 * @param {Invitation & {token: string}} invitation
 */
function linkTo({ token, org }) {
  const fragment = new URLSearchParams({ ...(org && { org }), invitation: token });
  return `${DIRECTORY_URL}/console/new#${fragment}`;
}

/**
 * @param {Issuer} issuer
 * @param {Invitation} invitation
 */
function askToRevoke({ caller, route }, { id }) {
  ask({
    title: `Revoke invitation ${id}?`,
    text: "Nobody more can register with it. Those who have, stay.",
    submit: "Revoke",
    async onSubmit() {
      await caller.delete(`${route}/${id}`);
      forgetSecret(route, id);
    },
    done: "The invitation is revoked.",
  });
}
