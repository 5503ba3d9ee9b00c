// Writes the cities' names where they cover nothing else, the largest city's first.

import { isolated } from "../../../lib/direction.js";
import { svg } from "../../../lib/dom.js";
import { number } from "../../../lib/format.js";
import { boxAround, contains, encloses, overlap } from "./geometry.js";
import { LANDMARKS, REGIONS, SHEET } from "./land.js";
import { TIERS } from "./tiers.js";

/**
 * @typedef {import("./geometry.js").Box} Box
 * @typedef {import("./settle.js").Site} Site
 * @typedef {{text: string, size: number, weight: number, change?: number}} Line
 * @typedef {{box: Box, lines: Line[], side: number}} Label `side` is -1 left of its city, 1 right.
 */

/** Where a label may stand, the best first: below, above, right, left, and then in between. */
// prettier-ignore
const PLACES = [
  [0, 1], [0, -1], [1, 0], [-1, 0],
  [0.4, 1], [-0.4, 1], [0.4, -1], [-0.4, -1],
  [1, 1], [-1, 1], [1, -1], [-1, -1],
];

/** With no more cities than these, the map has room to write every name large. */
const FEW = 12;

const CAPTION_LENGTH = 18;
const LINE_HEIGHT = 1.2;
const MARGIN = { x: 4, y: 1.5 };

const ruler = document.createElement("canvas").getContext("2d");

/**
 * Also returns all the room that landmarks, marks and labels take.
 * @param {Site[]} sites The largest first.
 * @param {Map<string, number>} changes Residents gained, by capability.
 */
export function placeLabels(sites, changes) {
  const marks = sites.map((site) => boxAround(site, 2 * TIERS[site.city.tier].radius + 8));
  const taken = [...LANDMARKS, ...marks];
  const leastSize = sites.length <= FEW ? TIERS.metropolis.type : 0;
  /** @type {Map<Site, Label>} */
  const labels = new Map();
  for (const [rank, site] of sites.entries()) {
    const { city } = site;
    const isFree = (/** @type {Label} */ { box }) =>
      contains(SHEET, box) && taken.every((other) => other === marks[rank] || !overlap(box, other));
    const size = Math.max(TIERS[city.tier].type, leastSize);
    for (const lines of wordings(city, size, changes.get(city.capability))) {
      const free = labelsAround(site, lines).filter(isFree);
      const label = free.find(({ box }) => encloses(REGIONS[city.region].outline, box)) ?? free[0];
      if (!label) continue;
      labels.set(site, label);
      taken.push(label.box);
      break;
    }
  }
  return { labels, taken };
}

/**
 * In coordinates around the site.
 * @param {Site} site
 * @param {Label} label
 */
export function drawLabel(site, { box, lines, side }) {
  const x = box.x - site.x + MARGIN.x + ((1 - side) / 2) * (box.width - 2 * MARGIN.x);
  let bottom = box.y - site.y + MARGIN.y;
  return lines.map(({ text, size, weight, change }, index) => {
    bottom += size * LINE_HEIGHT;
    const attributes = {
      class: index === 0 ? "name" : "caption",
      x,
      y: bottom - size / 4,
      "text-anchor": ["end", "middle", "start"][side + 1],
      "font-size": size,
      "font-weight": weight,
    };
    const trend = change ? svg("tspan", { class: toneOf(change) }, arrowOf(change)) : null;
    return svg("text", attributes, text, trend);
  });
}

/** @param {number} change */
export function toneOf(change) {
  return change > 0 ? "good" : "bad";
}

/** @param {number} [change] */
export function arrowOf(change) {
  if (!change) return "";
  return change > 0 ? " ▲" : " ▼";
}

/**
 * What a label can say, from the most to the least.
 * @param {City} city
 * @param {number} size
 * @param {number} [change]
 * @returns {Line[][]}
 */
function wordings({ name, capability, population }, size, change) {
  const letters = [...capability];
  const isLong = letters.length > CAPTION_LENGTH;
  const subject = isLong ? `${letters.slice(0, CAPTION_LENGTH - 1).join("")}…` : capability;
  const text = `${isolated(subject)} · ${number(population)}`;
  const inFull = (/** @type {number} */ size) => [
    { text: name, size, weight: 600 },
    { text, size: 6 + 0.38 * size, weight: 450, change },
  ];
  const small = TIERS.outpost.type;
  return [
    inFull(size),
    inFull((size + small) / 2),
    [{ text: name, size: small, weight: 600, change }],
  ];
}

/**
 * @param {Site} site
 * @param {Line[]} lines
 * @returns {Label[]}
 */
function labelsAround({ x, y, city }, lines) {
  const width = Math.max(...lines.map(widthOf)) + 2 * MARGIN.x;
  const height = lines.reduce((sum, line) => sum + line.size * LINE_HEIGHT, 2 * MARGIN.y);
  return PLACES.map(([right, below]) => {
    const side = Math.trunc(right);
    const isCorner = side !== 0 && below !== 0;
    const gap = TIERS[city.tier].radius * (isCorner ? 0.5 : 1) + 1;
    const centre = { x: x + right * (gap + width / 2), y: y + below * (gap + height / 2) };
    return { box: boxAround(centre, width, height), lines, side };
  });
}

/** @param {Line} line */
function widthOf({ text, size, weight, change }) {
  if (!ruler) throw new Error("this browser cannot measure text");
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  ruler.textRendering = "geometricPrecision";
  return ruler.measureText(text + arrowOf(change)).width;
}
