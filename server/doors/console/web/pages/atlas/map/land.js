// The lie of the land, which is the same in every directory: coast, borders, rivers and islands.

import { boundsOf, boxAround, chance, ragged } from "./geometry.js";

/** @typedef {import("./geometry.js").Point} Point */

export const SHEET = { x: 0, y: 0, width: 1200, height: 720 };

/**
 * Capes and bays have capitals. The points that lie inland have small letters.
 * @type {Record<string, [number, number]>}
 */
// prettier-ignore
const CORNERS = {
  A: [62, 150], B: [150, 60], C: [305, 74], D: [388, 138], E: [470, 44], F: [690, 28],
  G: [842, 96], H: [945, 62], I: [1095, 40], J: [1166, 150], K: [1128, 290], L: [1030, 366],
  M: [1146, 420], N: [1150, 540], O: [1030, 640], P: [905, 694], Q: [800, 640], R: [690, 690],
  S: [545, 668], T: [478, 566], U: [395, 668], V: [235, 628], W: [78, 560], X: [48, 452],
  Y: [178, 392], Z: [52, 300],
  a: [462, 322], b: [730, 296], c: [418, 420], d: [838, 402], e: [596, 306],
};

const COAST = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/**
 * @typedef {object} Land
 * @property {string} look Its class, which gives it its colour and its terrain.
 * @property {Point[]} outline
 * @property {Point} title Where its name stands.
 */

/** @type {Record<string, Land>} */
export const REGIONS = {
  "Scholar Wastes": land("wastes", "ABCDaYZ", 250, 232),
  "Iron Frontier": land("frontier", "DEFGbea", 606, 150),
  "Rust Belt": land("belt", "GHIJKLdb", 958, 214),
  "Artisan Coast": land("coast", "YacTUVWX", 268, 512),
  "Silicon Basin": land("basin", "aebdQRSTc", 632, 478),
  "Neon Wilds": land("wilds", "dLMNOPQ", 978, 512),
};

export const MAINLAND = outlineThrough(COAST);

export const ISLANDS = [
  island(84, 650, 30),
  island(158, 680, 15),
  island(34, 600, 9),
  island(1150, 356, 14),
  island(52, 54, 15),
  island(474, 672, 13),
  island(368, 52, 13),
];

/** Each runs along a border, so that no city stands in one. */
export const RIVERS = ["eacT", "bdL"].map(lineThrough);

export const LAKE = island(...CORNERS.e, 24);

export const COMPASS = { x: 1148, y: 672 };

/** What no city and no label may cover. A region's name is as wide as map.css sets it. */
export const LANDMARKS = [
  boundsOf(LAKE),
  boxAround(COMPASS, 64, 96),
  ...Object.entries(REGIONS).map(([name, { title }]) => boxAround(title, 13 * name.length, 20)),
];

/**
 * @param {string} look
 * @param {string} corners
 * @param {number} x
 * @param {number} y
 * @returns {Land}
 */
function land(look, corners, x, y) {
  return { look, outline: outlineThrough(corners), title: { x, y } };
}

/** @param {string} corners */
function outlineThrough(corners) {
  return lineThrough(corners + corners[0]);
}

/** @param {string} corners */
function lineThrough(corners) {
  return [...corners.slice(1)].flatMap((to, index) => edge(corners[index], to));
}

/**
 * The same line from either end, so that neighbours fit together.
 * @param {string} from
 * @param {string} to
 * @returns {Point[]}
 */
function edge(from, to) {
  if (from > to) return edge(to, from).reverse();
  const [start, end] = [from, to].map((name) => ({ x: CORNERS[name][0], y: CORNERS[name][1] }));
  const isCoast = COAST.includes(from) && COAST.includes(to);
  return ragged(start, end, isCoast ? 0.22 : 0.17, chance(from + to));
}

/**
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function island(x, y, radius) {
  const random = chance(`${x} ${y}`);
  const capes = [0, 1, 2, 3, 4, 5].map((step) => {
    const [angle, reach] = [(step * Math.PI) / 3, radius * (0.7 + 0.5 * random())];
    return { x: x + 1.25 * reach * Math.cos(angle), y: y + 0.8 * reach * Math.sin(angle) };
  });
  return capes.flatMap((cape, index) => ragged(cape, capes[(index + 1) % 6], 0.2, random));
}
