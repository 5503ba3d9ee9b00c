// Finds each city a site in its region. A city tries the same sites in the same order at every
// visit, and claims as much ground whatever its size, so it can move only when the cities that
// rank above it in its region change.

import { boundsOf, boxAround, chance, encloses, overlap, somewhereIn } from "./geometry.js";
import { LANDMARKS, REGIONS } from "./land.js";

/**
 * @typedef {import("./geometry.js").Point} Point
 * @typedef {import("./geometry.js").Box} Box
 * @typedef {Point & {city: City}} Site
 */

/**
 * The ground that a city claims: the first of these for which its region still has room.
 * @type {[number, number][]}
 */
const PLOTS = [
  [104, 62],
  [72, 44],
  [44, 30],
  [26, 26],
];

const DRAWN_PER_REGION = 24;
const TRIES = 500;

/** The ground of one region, and what stands on it so far. */
export class Ground {
  /**
   * @param {import("./land.js").Land} land
   * @param {Box[]} taken
   */
  constructor({ outline }, taken) {
    this.outline = outline;
    this.bounds = boundsOf(outline);
    this.taken = taken.filter((box) => overlap(box, this.bounds));
  }

  /**
   * Takes the first free place that `random` comes upon, and returns its middle.
   * @param {[number, number]} size
   * @param {() => number} random
   * @param {number} tries
   */
  claim(size, random, tries) {
    for (let tried = 0; tried < tries; tried++) {
      const point = somewhereIn(this.bounds, random);
      const box = boxAround(point, ...size);
      if (this.taken.some((other) => overlap(box, other)) || !encloses(this.outline, box)) continue;
      this.taken.push(box);
      return point;
    }
    return null;
  }
}

/**
 * @param {City[]} cities The largest first, as are the sites.
 * @returns {Site[]}
 */
export function settle(cities) {
  const sites = Object.entries(REGIONS).flatMap(([name, land]) => {
    const ground = new Ground(land, LANDMARKS);
    const own = cities.filter((city) => city.region === name).slice(0, DRAWN_PER_REGION);
    return own.flatMap((city) => siteOf(city, ground) ?? []);
  });
  return sites.sort((a, b) => b.city.population - a.city.population);
}

/**
 * @param {City} city
 * @param {Ground} ground
 */
function siteOf(city, ground) {
  for (const size of PLOTS) {
    const point = ground.claim(size, chance(city.capability), TRIES);
    if (point) return { ...point, city };
  }
  return null;
}
