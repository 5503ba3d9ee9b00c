// A trust score, and the evidence that each part of it rests on.

import { h } from "../../lib/dom.js";
import { number, percent, plural, score } from "../../lib/format.js";
import { panel } from "../../ui/panels.js";

/**
 * @param {Agent} agent
 * @param {Trust} trust
 * @param {boolean} isWithheld Whether its org keeps the evidence from this visitor.
 */
export function trustPanel(agent, trust, isWithheld) {
  const parts = partsOf(agent, trust);
  const segments = parts.map(({ value, weight }) =>
    h("span", { class: "meter", "--share": agent.suspended ? 0 : value, "--weight": weight }),
  );
  const rows = parts.map(({ name, value, weight, evidence }) =>
    h(
      "div",
      {},
      h("dt", {}, name),
      h("dd", { class: "muted" }, !isWithheld && evidence),
      h("dd", { class: "earned" }, h("b", {}, score(value * weight)), ` of ${weight.toFixed(2)}`),
    ),
  );
  const lead = agent.suspended
    ? "It is 0 during a suspension, whatever the evidence."
    : "Computed by the directory. It says nothing about the quality of the answers.";
  return panel(
    { title: "Trust", lead, aside: h("span", { class: "score" }, score(trust.trustScore)) },
    h("div", { class: "trust-bar", "aria-hidden": "true" }, segments),
    h("dl", { class: "trust-parts" }, rows),
  );
}

/**
 * @param {Agent} agent
 * @param {Trust} trust
 */
function partsOf(agent, { domain, uptime, signatures }) {
  const { succeeded, failed } = signatures;
  return [
    {
      name: "Registered",
      value: 1,
      weight: 1 - domain.weight - uptime.weight - signatures.weight,
      evidence: "Every agent starts with this.",
    },
    {
      name: "Domain",
      ...domain,
      evidence: agent.domain
        ? `A DNS record proves ${agent.domain}, and is checked daily.`
        : "It has proved no domain.",
    },
    {
      name: "Uptime",
      ...uptime,
      evidence: agent.lastSeen
        ? `A heartbeat in ${percent(uptime.value)} of the five-minute slots that count.`
        : "It has never sent a heartbeat.",
    },
    {
      name: "Signatures",
      ...signatures,
      evidence:
        succeeded + failed > 0
          ? `${plural(succeeded, "signature")} verified in 30 days, and ${number(failed)} failed.`
          : "It has signed nothing in 30 days.",
    },
  ];
}
