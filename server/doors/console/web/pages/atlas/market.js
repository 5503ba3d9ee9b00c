// How the population has changed since the oldest snapshot.

import { h } from "../../lib/dom.js";
import { day, number, signed } from "../../lib/format.js";
import { lineChart } from "../../ui/chart.js";
import { panel } from "../../ui/panels.js";
import { cityList } from "./places.js";

const DAY = 86_400_000;

/**
 * Whether it has figures that are a day apart. Closer ones make no trend.
 * @param {Market} market
 */
export function hasHistory({ snapshots }) {
  const times = snapshots.map(({ takenAt }) => Date.parse(takenAt));
  return Math.max(...times) - Math.min(...times) >= DAY;
}

/** @param {Market} market */
export function marketPanels({ snapshots, agents, cities, hottest, coldest }) {
  const samples = snapshots.map((totals) => ({ ...totals, at: Date.parse(totals.takenAt) }));
  const since = day(snapshots[0].takenAt);
  /** @type {import("../../ui/chart.js").Series<(typeof samples)[number]>[]} */
  const series = [
    { name: "Residents", tone: "accent", read: (sample) => sample.totalAgents },
    { name: "Cities", tone: "neutral", read: (sample) => sample.totalCities },
  ];
  const chart = lineChart({
    title: "Market",
    lead: `Since ${since}: residents ${signed(agents.change)}, cities ${signed(cities.change)}.`,
    span: Math.max(samples[samples.length - 1].at - samples[0].at, 1),
    since,
    series,
    format: number,
  });
  chart.update(samples);
  const movers = panel(
    { title: "Movers" },
    ranking("Growing", hottest),
    ranking("Shrinking", coldest),
  );
  return h("div", { class: "market" }, chart.element, movers);
}

/**
 * @param {string} title
 * @param {Mover[]} cities
 */
function ranking(title, cities) {
  const list = cityList(cities, (city) => signed(city.change));
  const none = h("p", { class: "muted" }, "No city.");
  return h("div", { class: "stack tight" }, h("h3", {}, title), cities.length > 0 ? list : none);
}
