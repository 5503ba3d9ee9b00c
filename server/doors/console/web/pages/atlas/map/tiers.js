// How a city's tier shows on the map.

import { svg } from "../../../lib/dom.js";

/**
 * The fewest residents of each tier, the radius of its mark, and the size of its name.
 * @type {Record<City["tier"], {least: number, radius: number, type: number}>}
 */
export const TIERS = {
  outpost: { least: 1, radius: 3.5, type: 10.5 },
  village: { least: 3, radius: 4, type: 11 },
  town: { least: 10, radius: 5.5, type: 12.5 },
  city: { least: 25, radius: 7, type: 14.5 },
  metropolis: { least: 50, radius: 9, type: 16.5 },
  megalopolis: { least: 100, radius: 12, type: 19 },
};

const STAR = "M0-7l2 4.4l4.7.4l-3.6 3.2l1 4.7l-4.1-2.5l-4.1 2.5l1-4.7l-3.6-3.2l4.7-.4z";

/** @param {City["tier"]} tier */
export function mark(tier) {
  const { radius } = TIERS[tier];
  return svg(
    "g",
    { class: `mark ${tier}` },
    svg("circle", { r: radius }),
    tier === "megalopolis" && svg("path", { class: "core", d: STAR }),
    ["city", "metropolis"].includes(tier) && svg("circle", { class: "core", r: radius * 0.42 }),
  );
}
