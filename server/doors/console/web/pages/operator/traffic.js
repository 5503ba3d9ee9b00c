// Live charts of the node that answers.

import { asOperator, directoryTime } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { duration, exactTime, number, percent, size } from "../../lib/format.js";
import { explain } from "../../lib/messages.js";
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
/** A node that takes longer to give its figures counts as not answering. */
const PATIENCE = 2 * INTERVAL;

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
    lead: "Of live intents. Only the mean is exact.",
    span: SPAN,
    format: duration,
    series: [
      { name: "Median", tone: "accent", read: (sample) => sample.median },
      { name: "99th percentile", tone: "warning", read: (sample) => sample.slowest },
      { name: "Mean", tone: "neutral", read: (sample) => sample.mean },
    ],
  },
  {
    title: "Errors",
    lead: "Per second.",
    span: SPAN,
    format: number,
    series: [
      { name: "Intents", tone: "bad", read: (sample) => sample.failedIntents },
      { name: "Failed results", tone: "accent", read: (sample) => sample.failedResults },
      { name: "HTTP 5xx", tone: "warning", read: (sample) => sample.failedRequests },
      { name: "HTTP 4xx", tone: "neutral", read: (sample) => sample.refusedRequests },
    ],
  },
];

/** @type {Sample[]} Outlives the page, so that a look at another one does not empty the charts. */
let samples = [];

/** @param {Visit} visit */
export default async function traffic({ signal }) {
  const charts = CHARTS.map((chart) => lineChart(chart));
  const [gauges, outcomes, trouble] = [h("div"), h("div"), h("div", { role: "alert" })];
  /** @type {Reading | null} Null after any time that was not watched, which the charts leave blank. */
  let previous = null;
  let lastHeard = "";

  /** @param {Sample} sample */
  function plot(sample) {
    samples = [...samples.filter(({ at }) => sample.at - at <= SPAN), sample];
    for (const chart of charts) chart.update(samples);
  }

  /** @param {number} [patience] */
  async function refresh(patience) {
    /** @type {Reading} */
    const latest = await asOperator.get("/metrics", { signal, patience, parse: parseMetrics });
    const follows = previous && latest.at - previous.at <= INTERVAL + PATIENCE;
    plot(previous && follows ? between(previous, latest) : { at: latest.at });
    [previous, lastHeard] = [latest, directoryTime().toJSON()];
    fill(gauges, gaugesOf(latest));
    fill(outcomes, outcomesOf(latest));
    const isCutOff = total(latest, "beam_database_up") === 0;
    fill(trouble, isCutOff && notice("bad", "This node cannot reach its database."));
  }

  /** @param {Error} error */
  function onFailure(error) {
    previous = null;
    plot({ at: performance.now() });
    fill(gauges, gaugesOf(null));
    fill(
      trouble,
      notice("bad", explain(error), `. Its last figures came at ${exactTime(lastHeard)}.`),
    );
  }

  await refresh();
  void poll({ every: INTERVAL, signal, onFailure }, () => refresh(PATIENCE));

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

/** @param {Reading | null} reading Null if the node gave none. */
function gaugesOf(reading) {
  const gauge = (/** @type {string} */ name, format = number) =>
    reading ? format(total(reading, name)) : "–";
  const gauges = {
    "Agents connected": gauge("beam_connected_agents"),
    "Open connections": gauge("beam_connections"),
    "Mail waiting": gauge("beam_mail_waiting"),
    Stored: gauge("beam_stored_bytes", size),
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
      { class: failed ? "bad" : "neutral" },
      h("code", {}, label),
      h("span", { class: "meter", "--share": value / all, title: percent(value / all) }),
      h("b", {}, number(value)),
    ),
  );
  const failed = total(reading, "beam_failed_results_total");
  return h(
    "div",
    { class: "stack" },
    h("ul", { class: "shares" }, rows),
    failed > 0 && notice("warning", `Recipients have answered ${number(failed)} with a failure.`),
  );
}
