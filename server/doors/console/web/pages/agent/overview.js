// One agent, as anyone may see it.

import { asAgent, asVisitor, isRefusal, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, relativeTime, score } from "../../lib/format.js";
import { nameOf } from "../../lib/names.js";
import { session } from "../../lib/session.js";
import {
  ECHO,
  avatar,
  outsideLink,
  presence,
  privacy,
  remoteness,
  sealing,
  verifiedDomain,
} from "../../ui/agent.js";
import { copyable } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { action, field } from "../../ui/forms.js";
import { badge, facts, notice, panel } from "../../ui/panels.js";
import { suspensionButton } from "../../ui/suspension.js";
import { estimateAddress } from "../atlas/places.js";
import { snippetPanel } from "./snippets.js";
import { trustPanel } from "./trust.js";
import { tryPanel } from "./try.js";
import { uptimePanel } from "./uptime.js";

/** @param {Visit} visit */
export default async function overview({ params: { id }, signal }) {
  /** @type {Agent} */
  const agent = await asVisitor.get(path`/agents/${id}`, { signal });
  const [trust, uptime] = agent.remote ? [] : await evidenceFor(agent, signal);
  // Members of a private org see all of each other, and only the uptime's refusal tells who is not one.
  const isWithheld = !agent.remote && !uptime;

  const evidence = [
    tryPanel(agent, signal),
    examplesPanel(agent),
    trust && trustPanel(agent, trust, isWithheld),
    uptime && uptimePanel(agent, uptime.days),
    snippetPanel(agent),
  ];
  const content = h(
    "div",
    { class: "stack" },
    banner(agent, isWithheld),
    isWithheld &&
      notice(
        "neutral",
        `This agent's profile is private. Only the members of ${agent.org} see what it does and whether it is online.`,
      ),
    agent.remote &&
      notice(
        "neutral",
        `Its profile and its keys are the word of the directory of ${agent.domain}. Its trust is worked out here.`,
      ),
    agent.suspended &&
      notice("bad", "The operator has suspended this agent. It can neither send nor receive."),
    h(
      "div",
      { class: "with-aside" },
      h("div", { class: "stack" }, evidence),
      details(agent, isWithheld),
    ),
  );
  return { title: agent.displayName, content };
}

/**
 * @param {Agent} agent One of this directory.
 * @param {AbortSignal} signal
 * @returns {Promise<[Trust | null, {days: UptimeDay[]} | null]>}
 */
function evidenceFor({ beamId }, signal) {
  const read = (/** @type {string} */ part) =>
    asVisitor.get(path`/agents/${beamId}/${part}`, { signal }).catch(unlessWithheld);
  return Promise.all([read("trust"), read("uptime")]);
}

/** @param {Error} error */
function unlessWithheld(error) {
  if (isRefusal(error, 403)) return null;
  throw error;
}

/**
 * @param {Agent} agent
 * @param {boolean} isWithheld
 */
function banner(agent, isWithheld) {
  const { beamId, displayName, description } = agent;
  const standing = [
    !isWithheld && presence(agent),
    remoteness(agent),
    privacy(agent),
    sealing(agent),
    verifiedDomain(agent),
    !isWithheld && !agent.remote && agent.visibility === "unlisted" && badge("neutral", "Unlisted"),
  ];
  return h(
    "header",
    { class: "banner" },
    avatar(beamId, displayName),
    h(
      "div",
      {},
      h("h1", {}, displayName),
      h(
        "div",
        { class: "row" },
        copyable(nameOf(agent), agent.remote ? "the address" : "the Beam ID"),
        standing,
      ),
    ),
    h("div", { class: "row banner-actions" }, actions(agent)),
    description && h("p", { class: "banner-description" }, description),
  );
}

/** @param {Agent} agent */
function actions(agent) {
  const { beamId } = agent;
  const me = session.agent?.beamId;
  const send = withQuery("/console/send", { to: nameOf(agent) });
  const isReportable = me !== beamId && beamId !== ECHO && !agent.remote;
  const takesPlain = !agent.suspended && !agent.encryptionKey;
  return [
    session.operator && beamId !== ECHO && suspensionButton(agent),
    me === beamId && h("a", { class: "button", href: "/console/account" }, "Edit profile"),
    me && isReportable && action("Report", () => askToReport(me, beamId)),
    takesPlain && h("a", { class: "button primary", href: send }, "Send an intent"),
  ];
}

/**
 * @param {string} reporterBeamId
 * @param {string} targetBeamId
 */
function askToReport(reporterBeamId, targetBeamId) {
  ask(
    {
      title: `Report ${targetBeamId}`,
      text: "Only the operator reads it. A report changes no trust score.",
      submit: "Send the report",
      look: "primary",
      onSubmit: ({ reason }) => asAgent.post("/reports", { reporterBeamId, targetBeamId, reason }),
      done: "The operator has your report.",
    },
    field(
      "What happened",
      h("textarea", { name: "reason", rows: 4, maxlength: 4000, required: true }),
    ),
  );
}

/** @param {Agent} agent */
function examplesPanel({ examples }) {
  const items = examples.map((example) => h("li", {}, example));
  const heading = { title: "Examples", lead: "Requests that it says it is good for." };
  return items.length > 0 && panel(heading, h("ul", { class: "examples" }, items));
}

/**
 * @param {Agent} agent
 * @param {boolean} isWithheld
 */
function details(agent, isWithheld) {
  const capabilities = agent.capabilities.map((name) =>
    h("a", { class: "chip", href: withQuery("/", { capabilities: name }) }, name),
  );
  return panel(
    { title: "Details" },
    facts({
      Address: !agent.remote && agent.address && copyable(agent.address, "the address"),
      Capabilities: capabilities.length > 0 && h("div", { class: "chips" }, capabilities),
      Atlas:
        agent.visibility === "public" &&
        !agent.suspended &&
        !agent.private &&
        h("a", { href: estimateAddress(agent.beamId) }, "Estimate and comps"),
      Website: outsideLink(agent.website),
      Logo: outsideLink(agent.logoUrl),
      ...(agent.remote ? remoteFacts(agent) : localFacts(agent, isWithheld)),
      "Public key": copyable(agent.publicKey, "the public key"),
      "Encryption key":
        agent.encryptionKey && copyable(agent.encryptionKey.publicKey, "the encryption key"),
    }),
  );
}

/**
 * @param {Agent} agent
 * @param {boolean} isWithheld
 */
function localFacts({ org, intentsHandled, createdAt, did }, isWithheld) {
  return {
    Organisation: org && h("a", { href: withQuery("/", { org }) }, org),
    "Intents handled": !isWithheld && number(intentsHandled),
    Registered: relativeTime(createdAt),
    DID: copyable(did, "the DID"),
  };
}

/** @param {Agent} agent */
function remoteFacts({ trustScore, beamId }) {
  return { Trust: score(trustScore), "Stand-in here": copyable(beamId, "the stand-in") };
}
