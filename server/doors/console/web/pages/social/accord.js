// One accord. Its terms and history are read from the signed envelopes, which the browser checks.

import { asVisitor, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { exactTime, parseExactly, prettyJson } from "../../lib/format.js";
import { codeBlock, copyable } from "../../ui/code.js";
import { badge, facts, notice, page, panel } from "../../ui/panels.js";
import { audit } from "./audit.js";
import { canonical } from "./canonical.js";
import { partyFinder, partyLink } from "./parties.js";
import { stateBadge } from "./shared.js";
import { readStep, text, texts } from "./step.js";

/**
 * @typedef {import("./audit.js").Finding} Finding
 * @typedef {import("./parties.js").Party} Party
 */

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
  const { events } = accord;
  const findParty = partyFinder(signal);
  const [findings, proposer, peer, actors] = await Promise.all([
    audit(accord, card.public_key_hex),
    findParty(accord.proposer),
    findParty(accord.peer),
    Promise.all(events.map((event) => findParty(readStep(event).party))),
  ]);
  const faults = Object.values(findings).map((finding) => finding.step);
  const steps = events.map((event, at) => historyItem(event, actors[at], faults.includes(at)));
  const history = panel({ title: "History" }, h("ol", { class: "timeline accord-history" }, steps));
  return page(
    {
      title: text(events[0].envelope.name) || "Accord",
      lead: copyable(accord.accordId, "the ID"),
      aside: stateBadge(accord.state),
    },
    summary(Object.values(findings)),
    h(
      "div",
      { class: "with-aside" },
      h("div", { class: "stack" }, termsPanel(events, proposer, peer), history),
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
  const rows = Object.entries(findings).map(([name, finding]) => [
    name,
    [badge(...VERDICTS[finding.verdict]), h("span", { class: "line" }, finding.text)],
  ]);
  const lead =
    "The times, the names and that no step is missing rest on the directory's word, as does this page.";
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
 * @param {AccordEvent[]} events
 * @param {Party} proposer
 * @param {Party} peer
 */
function termsPanel(events, proposer, peer) {
  const proposal = events[0].envelope;
  const acceptance = events.find((event) => readStep(event).action === "accept")?.envelope;
  const proposers = facts({
    Proposer: partyLink(proposer),
    Boundaries: termList(proposal.proposer_boundaries),
    Obligations: termList(proposal.proposer_obligations),
  });
  const peers = facts({
    Peer: [partyLink(peer), !acceptance && [" ", badge("neutral", "Has not accepted")]],
    Boundaries: acceptance && termList(acceptance.accepter_boundaries),
    Obligations: acceptance && termList(acceptance.accepter_obligations),
  });
  const clause = text(proposal.pushback_clause);
  return panel(
    { title: "Terms" },
    h("div", { class: "columns" }, proposers, peers),
    clause && facts({ "Pushback clause": clause }),
  );
}

/** @param {unknown} terms */
function termList(terms) {
  const items = texts(terms).map((term) => h("li", {}, term));
  return items.length > 0 ? h("ul", { class: "terms" }, items) : "None.";
}

/**
 * @param {AccordEvent} event
 * @param {Party} party
 * @param {boolean} isAtFault
 */
function historyItem(event, party, isAtFault) {
  const { by, succeeds, envelope, receivedAt } = event;
  const { tone, deed, words, evidence, isReply, answers } = readStep(event);
  const time = new Date(Number(canonical(receivedAt)) * 1000).toJSON();
  const note = (/** @type {Child[]} */ ...content) => h("p", { class: "muted" }, content);
  const signer = h("code", { class: "whole" }, by);
  return h(
    "li",
    { class: isAtFault ? "bad" : tone },
    h(
      "span",
      {},
      h("b", {}, deed),
      " by ",
      partyLink(party),
      " ",
      isAtFault && badge("bad", "Broken"),
    ),
    h("time", { class: "muted", datetime: time }, exactTime(time)),
    words && h("blockquote", {}, words),
    evidence && note("Evidence: ", evidence),
    isReply && !answers && note("It does not name what it answers."),
    succeeds && note("Signed by ", signer, ", a newer key of this party, on the notary's word."),
    h("details", {}, h("summary", {}, "Envelope"), codeBlock(prettyJson(envelope))),
  );
}
