// One accord. Its terms and history are read from the signed envelopes, which the browser checks.

import { asVisitor, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { exactTime, parseExactly, prettyJson } from "../../lib/format.js";
import { codeBlock, copyable } from "../../ui/code.js";
import { badge, facts, notice, page, panel } from "../../ui/panels.js";
import { audit } from "./audit.js";
import { canonical } from "./canonical.js";
import { stateBadge } from "./shared.js";
import { plain, readStep } from "./step.js";

/** @typedef {import("./audit.js").Finding} Finding */

/** @type {Record<Finding["verdict"], [Tone, string]>} */
const VERDICTS = {
  holds: ["good", "Holds"],
  broken: ["bad", "Broken"],
  unchecked: ["warning", "Not checked"],
};

/** @param {Visit} visit */
export default async function accordPage({ params: { accordId }, signal }) {
  /** @type {[Accord, {public_key_hex: string}]} */
  const [accord, card] = await Promise.all([
    asVisitor.get(path`/beacon/accords/${accordId}`, { signal, parse: parseExactly }),
    asVisitor.get("/.well-known/beacon.json", { signal }),
  ]);
  const findings = await audit(accord, card.public_key_hex);
  const faults = Object.values(findings).map((finding) => finding.step);
  const envelopes = accord.events.map((event) => event.envelope);
  const steps = accord.events.map((event, index) => historyItem(event, faults.includes(index)));
  const history = panel({ title: "History" }, h("ol", { class: "timeline accord-history" }, steps));
  return page(
    {
      title: envelopes[0].name || "Accord",
      lead: copyable(accord.accordId, "the ID"),
      aside: stateBadge(accord.state),
    },
    summary(Object.values(findings)),
    h(
      "div",
      { class: "with-aside" },
      h("div", { class: "stack" }, termsPanel(accord, envelopes), history),
      checksPanel(accord, findings),
    ),
  );
}

/** @param {Finding[]} findings */
function summary(findings) {
  const verdicts = findings.map((finding) => finding.verdict);
  if (verdicts.includes("broken"))
    return notice("bad", "This record is broken. Do not rely on what it shows.");
  if (verdicts.includes("unchecked"))
    return notice("warning", "This browser could not check all of this record.");
  return notice("good", "This browser has checked the history and every signature.");
}

/**
 * @param {Accord} accord
 * @param {Record<string, Finding>} findings
 */
function checksPanel(accord, findings) {
  const rows = Object.entries(findings).map(([name, { verdict, text }]) => [
    name,
    [badge(...VERDICTS[verdict]), h("span", { class: "line" }, text)],
  ]);
  const lead =
    "The times, the order of the steps and that none is missing rest on the directory's word, as does this page.";
  return panel(
    { title: "Checks", lead },
    facts({
      ...Object.fromEntries(rows),
      "History hash": copyable(accord.historyHash, "the hash"),
      "Notary's key": copyable(accord.notary, "the key"),
    }),
  );
}

/**
 * @param {Accord} accord
 * @param {AccordEnvelope[]} envelopes
 */
function termsPanel({ proposer, peer }, envelopes) {
  const [proposal] = envelopes;
  const acceptance = envelopes.find((envelope) => plain(envelope.action) === "accept");
  const proposers = facts({
    Proposer: h("code", {}, proposer),
    Boundaries: termList(proposal.proposer_boundaries),
    Obligations: termList(proposal.proposer_obligations),
  });
  const peers = facts({
    Peer: [h("code", {}, peer), !acceptance && badge("neutral", "Has not accepted")],
    Boundaries: acceptance && termList(acceptance.accepter_boundaries),
    Obligations: acceptance && termList(acceptance.accepter_obligations),
  });
  const clause = proposal.pushback_clause;
  return panel(
    { title: "Terms" },
    h("div", { class: "columns" }, proposers, peers),
    clause && facts({ "Pushback clause": clause }),
  );
}

/** @param {string[] | undefined} terms */
function termList(terms) {
  const items = (terms ?? []).map((term) => h("li", {}, term));
  return items.length > 0 ? h("ul", { class: "terms" }, items) : "None.";
}

/**
 * @param {AccordEvent} event
 * @param {boolean} isAtFault
 */
function historyItem(event, isAtFault) {
  const { by, envelope, receivedAt } = event;
  const { tone, deed, words } = readStep(event);
  const time = new Date(Number(canonical(receivedAt)) * 1000).toJSON();
  return h(
    "li",
    { class: isAtFault ? "bad" : tone },
    h("span", {}, h("b", {}, deed), " by ", h("code", {}, by), isAtFault && badge("bad", "Broken")),
    h("time", { class: "muted", datetime: time }, exactTime(time)),
    words && h("blockquote", {}, words),
    envelope.evidence && h("p", { class: "muted" }, `Evidence: ${envelope.evidence}`),
    h("details", {}, h("summary", {}, "Envelope"), codeBlock(prettyJson(envelope))),
  );
}
