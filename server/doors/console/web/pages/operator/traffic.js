// Live charts of the node that answers.

import { asOperator } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { duration, number, percent, size } from "../../lib/format.js";
import { poll } from "../../lib/polling.js";
import { lineChart } from "../../ui/chart.js";
import { facts, notice, page, panel } from "../../ui/panels.js";
import { between, intentOutcomes, parseMetrics, total } from "./metrics.js";

/**
 * @typedef {import("./metrics.js").Reading} Reading
 * @typedef {import("./metrics.js").Sample} Sample
 */

const INTERVAL = 2000;
const SPAN = 120_000;

/** @type {Parameters<typeof lineChart<Sample>>[0][]} */
const CHARTS = [
  {
    title: "Throughput",
    lead: "Per second.",
    span: SPAN,
    format: number,
    series: [
      { name: "Intents", tone: "accent", read: (sample) => sample.intents },
      { name: "HTTP requests", tone: "neutral", read: (sample) => sample.requests },
    ],
  },
  {
    title: "Latency",
    lead: "From a live intent to its result.",
    span: SPAN,
    format: duration,
    series: [
      { name: "Median", tone: "accent", read: (sample) => sample.median },
      { name: "99th percentile", tone: "warning", read: (sample) => sample.slowest },
    ],
  },
  {
    title: "Errors",
    lead: "Per second.",
    span: SPAN,
    format: number,
    series: [
      { name: "Intents", tone: "bad", read: (sample) => sample.failedIntents },
      { name: "HTTP 5xx", tone: "warning", read: (sample) => sample.failedRequests },
      { name: "HTTP 4xx", tone: "neutral", read: (sample) => sample.refusedRequests },
    ],
  },
];

/** @type {Reading[]} Outlives the page, so that a look at another one does not empty the charts. */
let readings = [];

/** @param {Visit} visit */
export default async function traffic({ signal }) {
  const charts = CHARTS.map((chart) => lineChart(chart));
  const [gauges, outcomes, trouble] = [h("div"), h("div"), h("div", { role: "alert" })];

  async function refresh() {
    /** @type {Reading} */
    const latest = await asOperator.get("/metrics", { signal, parse: parseMetrics });
    readings = [...readings.filter(({ at }) => latest.at - at <= SPAN + INTERVAL), latest];
    const samples = readings.slice(1).map((reading, index) => between(readings[index], reading));
    for (const chart of charts) chart.update(samples);
    fill(gauges, gaugesOf(latest));
    fill(outcomes, outcomesOf(latest));
    const isCutOff = total(latest, "beam_database_up") === 0;
    fill(trouble, isCutOff && notice("bad", "This node cannot reach its database."));
  }

  await refresh();
  void poll(
    { every: INTERVAL, signal, onFailure: (error) => fill(trouble, notice("bad", error.message)) },
    refresh,
  );

  const panels = [
    charts.map((chart) => chart.element),
    panel({ title: "Outcomes", lead: "Of every intent since this node started." }, outcomes),
  ];
  return page(
    { title: "Traffic", lead: "This node, measured every two seconds while the page is open." },
    trouble,
    gauges,
    h("div", { class: "columns wide" }, panels),
  );
}

/** @param {Reading} reading */
function gaugesOf(reading) {
  const gauges = {
    "Agents connected": number(total(reading, "beam_connected_agents")),
    "Open connections": number(total(reading, "beam_connections")),
    "Mail waiting": number(total(reading, "beam_mail_waiting")),
    Stored: size(total(reading, "beam_stored_bytes")),
  };
  return h("div", { class: "tiles" }, facts(gauges, "figures"));
}

/** @param {Reading} reading */
function outcomesOf(reading) {
  const all = total(reading, "beam_intents_total");
  if (all === 0) return h("p", { class: "muted" }, "None has been sent yet.");
  const rows = intentOutcomes(reading).map(({ label, value, failed }) =>
    h(
      "li",
      { class: failed ? "bad" : "good" },
      h("code", {}, label),
      h("span", { class: "meter", "--share": value / all, title: percent(value / all) }),
      h("b", {}, number(value)),
    ),
  );
  return h("ul", { class: "shares" }, rows);
}
