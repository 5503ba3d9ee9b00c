// A line chart that ends at the present, which is drawn again with each new sample.

import { fill, h, svg } from "../lib/dom.js";
import { panel } from "./panels.js";

/**
 * @template Sample
 * @typedef {object} Series
 * @property {string} name
 * @property {Tone} tone
 * @property {(sample: Sample) => number | null | undefined} read Anything but a number leaves a gap.
 */

/**
 * @template {{at: number}} Sample
 * @param {object} options
 * @param {string} options.title
 * @param {string} options.lead
 * @param {number} options.span Milliseconds from the left edge to the right.
 * @param {string} [options.since] What the left edge is called, if not by its age in minutes.
 * @param {Series<Sample>[]} options.series
 * @param {(value: number) => string} options.format
 */
export function lineChart({ title, lead, span, since, series, format }) {
  const lines = svg("svg", {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  const scale = h("div", { class: "chart-scale", "aria-hidden": "true" });
  const legend = h("ul", { class: "legend" });
  const plot = h("div", { class: "chart-plot" }, lines);
  const ages = [since ?? `${span / 60_000} min ago`, "now"].map((text) => h("span", {}, text));
  const chart = h("div", { class: "chart" }, scale, plot, h("div", { class: "axis" }, ages));

  /** @type {Sample[]} */
  let samples = [];
  /** @type {number | null} Where the pointer is, from 0 to 100. */
  let pointer = null;

  function draw() {
    const now = samples.at(-1)?.at ?? 0;
    const top = roundUp(
      Math.max(0, ...series.flatMap(({ read }) => samples.map((it) => read(it) ?? 0))),
    );
    const x = (/** @type {Sample} */ sample) => 100 - (100 * (now - sample.at)) / span;
    const shown = pointer === null ? samples.at(-1) : nearest(samples, x, pointer);

    const strokes = series.map(({ tone, read }) => {
      const points = samples.map((sample) => {
        const value = read(sample) ?? null;
        return value === null ? null : { x: x(sample), y: 100 - (100 * value) / top };
      });
      return svg("g", { class: tone }, runsOf(points).map(stroke));
    });
    const cursor =
      pointer !== null && shown && svg("path", { class: "cursor", d: `M${x(shown)} 0v100` });
    fill(lines, cursor, strokes.reverse());
    fill(
      scale,
      [top, top / 2, 0].map((value) => h("span", {}, format(value))),
    );
    fill(
      legend,
      series.map(({ name, tone, read }) => {
        const value = (shown && read(shown)) ?? null;
        return h(
          "li",
          { class: tone },
          name,
          " ",
          h("b", {}, value === null ? "–" : format(value)),
        );
      }),
    );
  }

  plot.addEventListener("pointermove", (event) => {
    const { left, width } = plot.getBoundingClientRect();
    pointer = (100 * (event.clientX - left)) / width;
    draw();
  });
  plot.addEventListener("pointerleave", () => {
    pointer = null;
    draw();
  });

  return {
    element: panel({ title, lead }, chart, legend),
    /** @param {Sample[]} latest */
    update(latest) {
      samples = latest;
      draw();
    },
  };
}

/** @typedef {{x: number, y: number}} Point */

/**
 * The stretches between gaps.
 * @param {(Point | null)[]} points
 */
function runsOf(points) {
  /** @type {Point[][]} */
  const runs = [[]];
  for (const point of points) {
    if (point) runs[runs.length - 1].push(point);
    else runs.push([]);
  }
  return runs.filter((run) => run.length > 0);
}

/** @param {Point[]} run */
function stroke(run) {
  // The closing "h0" makes a lone point show as a dot.
  const line = `M${run.map(({ x, y }) => `${x} ${y}`).join("L")}h0`;
  return [
    svg("path", { class: "area", d: `${line}V100H${run[0].x}z` }),
    svg("path", { class: "line", d: line }),
  ];
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} position
 * @param {number} target
 */
function nearest(items, position, target) {
  const distance = (/** @type {Item} */ item) => Math.abs(position(item) - target);
  return [...items].sort((a, b) => distance(a) - distance(b)).at(0);
}

/**
 * The next number whose half is round too.
 * @param {number} value
 */
function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return magnitude * ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10);
}
