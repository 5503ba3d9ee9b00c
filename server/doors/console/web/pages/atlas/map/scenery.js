// All of the map that is only there to be looked at.

import { svg } from "../../../lib/dom.js";
import { chance, trace } from "./geometry.js";
import { COMPASS, ISLANDS, LAKE, MAINLAND, REGIONS, RIVERS, SHEET } from "./land.js";
import { Ground } from "./settle.js";

/**
 * What grows or rises in each region: an outline and the shade on it, drawn from their middle.
 * @type {Record<string, {size: [number, number], outline: string, shade?: string}>}
 */
const TERRAIN = {
  wastes: {
    size: [34, 13],
    outline: "m-15 3q8-1 13-7q5 6 15 7m-21 3h.1m5 0h.1m5 0h.1",
    shade: "m-2-4q5 6 15 7h-13q1-4-2-7",
  },
  frontier: {
    size: [30, 20],
    outline: "m-15 9l6-10l3 2l6-11l5 9l2-1l8 11",
    shade: "m0-10l5 9l2-1l8 11h-13l-3-6l2-5z",
  },
  belt: {
    size: [32, 16],
    outline: "m-15 6l6-4l2-8h12l2 8l7 4m-21-7h6",
    shade: "m2-6h3l2 8l7 4h-11z",
  },
  coast: {
    size: [32, 14],
    outline: "m-15 5q8-16 17 0m-3-5q8-9 15 5",
    shade: "m-6-3q4 0 8 8h-5q0-5-3-8",
  },
  basin: { size: [27, 15], outline: "m-7 4h14m-7 0v-7m-3 7l-2-5m8 5l2-5m-8 8h6" },
  wilds: {
    size: [15, 20],
    outline: "m0 9v-4h-6l4-6h-2l4-8l4 8h-2l4 6h-6",
    shade: "m0 5h-6l4-6h-2l4-8l4 8h-2l4 6z",
  },
};

const TERRAIN_TRIES = 240;

/** The sea, and the bare land in it. */
export function backdrop() {
  const shores = [MAINLAND, ...ISLANDS].map((outline) => `${trace(outline)}z`).join("");
  const grid = [1, 2, 3, 4, 5, 6, 7, 8, 9].map(
    (line) => `M${line * 120} 0v${SHEET.height}M0 ${line * 120}h${SHEET.width}`,
  );
  return svg(
    "g",
    { "aria-hidden": "true" },
    svg("path", { class: "graticule", d: grid.join("") }),
    [62, 36, 14].map((width) =>
      svg("path", { class: "shallows", d: shores, "stroke-width": width }),
    ),
    svg("path", { class: "sand", d: shores }),
    regionShapes(),
    svg("path", { class: "river", d: RIVERS.map(trace).join("") }),
    svg("path", { class: "shore", d: shores }),
    svg("path", { class: "lake", d: `${trace(LAKE)}z` }),
    compass(),
  );
}

export function regionShapes() {
  return Object.values(REGIONS).map(({ look, outline }) =>
    svg("path", { class: `region ${look}`, d: trace(outline) }),
  );
}

/**
 * Fills the room that the cities have left.
 * @param {import("./land.js").Land} land
 * @param {import("./geometry.js").Box[]} taken
 */
export function terrain(land, taken) {
  const { size, outline, shade } = TERRAIN[land.look];
  const [ground, random] = [new Ground(land, taken), chance(land.look)];
  const tries = Array.from({ length: TERRAIN_TRIES }, () => ground.claim(size, random, 1));
  const places = tries.filter((place) => place !== null);
  const everywhere = (/** @type {string} */ shape) =>
    places.map((place) => trace([place]) + shape).join("");
  return svg(
    "g",
    { class: `terrain ${land.look}`, "aria-hidden": "true" },
    shade && svg("path", { class: "shade", d: everywhere(shade) }),
    svg("path", { d: everywhere(outline) }),
  );
}

function compass() {
  const needles = [0, 90, 180, 270].map((angle) =>
    svg(
      "g",
      { transform: `rotate(${angle})` },
      svg("path", { d: "M0-30l6 24l-6 6l-6-6z" }),
      svg("path", { class: "shade", d: "M0-30l6 24l-6 6z" }),
    ),
  );
  return svg(
    "g",
    { class: "compass", transform: `translate(${COMPASS.x} ${COMPASS.y})` },
    svg("circle", { r: 19 }),
    needles,
    svg("text", { y: -35 }, "N"),
  );
}
