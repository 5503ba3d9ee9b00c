// One agent's estimate, part by part, and the agents that are most like it.

import { asVisitor, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, percent, plural, score } from "../../lib/format.js";
import { agentAddress } from "../../ui/agent.js";
import { table } from "../../ui/lists.js";
import { badge, page, panel } from "../../ui/panels.js";
import { cityAddress, residentLink } from "./places.js";

/** The directory counts no more of an agent's partners than these. */
const PARTNERS_COUNTED = 100;

/** @param {Visit} visit */
export default async function estimatePage({ params: { id }, signal }) {
  const read = (/** @type {string} */ what) =>
    asVisitor.get(path`/beacon/atlas/${what}/${id}`, { signal });
  /** @type {[Estimate, {comps: Comp[]}]} */
  const [estimate, { comps }] = await Promise.all([read("estimate"), read("comps")]);
  const { home, name, beamId } = estimate;
  const lead = home
    ? ["At home in ", h("a", { href: cityAddress(home) }, home.name), `, ${home.region}.`]
    : "It has no capabilities, and so no home.";
  const aside = h(
    "a",
    { class: "button", href: agentAddress(beamId) },
    "Its page in the directory",
  );
  return page({ title: name, lead, aside }, estimatePanel(estimate), compsPanel(comps));
}

/** @param {Estimate} estimate */
function estimatePanel(estimate) {
  const rows = partsOf(estimate).map(({ name, points, most, evidence }) =>
    h(
      "div",
      {},
      h("dt", {}, name),
      h("dd", { class: "muted" }, evidence),
      h("dd", { "aria-hidden": "true" }, h("span", { class: "meter", "--share": points / most })),
      h("dd", { class: "muted" }, h("b", {}, points.toFixed(1)), ` of ${most}`),
    ),
  );
  const lead = `Out of ${estimate.maxPossible}. Identities are free, so take it as a sketch and not as proof.`;
  const total = h("span", { class: "score" }, estimate.estimate.toFixed(1));
  return panel(
    { title: "Estimate", lead, aside: [badge("accent", `Grade ${estimate.grade}`), total] },
    h("dl", { class: "estimate-parts" }, rows),
  );
}

/** @param {Estimate} estimate */
function partsOf({ components, evidence }) {
  const { homePopulation, totalAgents, partners, calibration, beats } = evidence;
  const bonded = `${partners >= PARTNERS_COUNTED ? "at least " : ""}${plural(partners, "listed agent")}`;
  /** @type {[string, number, number, string][]} */
  const parts = [
    [
      "Location",
      components.location,
      200,
      homePopulation > 0
        ? `Its home has ${plural(homePopulation, "resident")}.`
        : "Without a home, it counts as living in an outpost.",
    ],
    [
      "Scarcity",
      components.scarcity,
      150,
      homePopulation > 0
        ? `Its first capability is offered by ${number(homePopulation)} of ${plural(totalAgents, "agent")}.`
        : "Without a capability, it is neither rare nor common.",
    ],
    [
      "Network",
      components.network,
      200,
      partners > 0
        ? `Its average fit with a partner is ${percent(calibration)}.`
        : "It has no partners.",
    ],
    [
      "Reputation",
      components.reputation,
      200,
      `Trust of ${score(evidence.trustScore)}, and ${plural(evidence.signatures, "verified signature")}.`,
    ],
    [
      "Uptime",
      components.uptime,
      100,
      beats > 0
        ? `Heard from in ${plural(beats, "five-minute slot")} of the last 30 days.`
        : "No heartbeat in the last 30 days.",
    ],
    [
      "Bonds",
      components.bonds,
      150,
      partners > 0 ? `Accords in force with ${bonded}.` : "No accord in force with a listed agent.",
    ],
  ];
  return parts.map(([name, points, most, evidence]) => ({ name, points, most, evidence }));
}

/** @param {Comp[]} comps */
function compsPanel(comps) {
  const title = "Comps";
  if (comps.length === 0) return panel({ title, lead: "No other agent is like this one." });
  const chip = (/** @type {string} */ capability) =>
    h("a", { class: "chip", href: cityAddress({ capability }) }, capability);
  return panel(
    { title, lead: "The agents that are most like it, by their capabilities and their homes." },
    table(comps, {
      Agent: (comp) => residentLink(comp.beamId, comp.name),
      Shares: (comp) => h("div", { class: "chips" }, comp.sharedCapabilities.map(chip)),
      Alike: (comp) => percent(comp.similarity),
      Estimate: (comp) => [comp.estimate.toFixed(1), " ", badge("neutral", comp.grade)],
    }),
  );
}
