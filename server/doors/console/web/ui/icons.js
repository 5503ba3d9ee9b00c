// Line icons on a grid of 20 by 20.

import { svg } from "../lib/dom.js";

const RING = "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 1 0 0-15";
const SHIELD = "M10 2.5l6 2.2v4.8c0 3.8-2.4 6.5-6 8c-3.6-1.5-6-4.2-6-8v-4.8z";

const PATHS = {
  alert: `${RING}M10 6.5v4M10 13.5v.01`,
  ban: `${RING}M4.7 4.7l10.6 10.6`,
  building: "M4.5 17.5v-15h8v15M12.5 8.5h4v9M2.5 17.5h15M7.5 6h2M7.5 9.5h2M7.5 13h2",
  check: "M4.5 10.5l3.5 3.5l7.5-8",
  copy: "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
  exchange: "M3.5 6.5h12M12.5 3.5l3 3l-3 3M16.5 13.5h-12M7.5 10.5l-3 3l3 3",
  file: "M11.5 2.5h-7v15h11v-11zM11.5 2.5v4h4",
  flag: "M4.5 17.5v-14h11l-2.5 4l2.5 4h-11",
  globe: `${RING}M2.5 10h15M10 2.5c-4 4.5-4 10.5 0 15c4-4.5 4-10.5 0-15`,
  hook: "M13 2.5a1.75 1.75 0 1 0 0 3.5a1.75 1.75 0 1 0 0-3.5M13 6v7.5a4 4 0 0 1-8 0v-3l2.5 2.5",
  key: "M6.5 10a3.5 3.5 0 1 0 0 7a3.5 3.5 0 1 0 0-7M9 11l7.5-7.5M14 6l2.5 2.5",
  list: "M7.5 5h9M7.5 10h9M7.5 15h9M3.5 5h.5M3.5 10h.5M3.5 15h.5",
  lock: "M4.5 9h11v8h-11zM7 9v-3a3 3 0 0 1 6 0v3",
  person: "M10 3a3.2 3.2 0 1 0 0 6.4a3.2 3.2 0 1 0 0-6.4M3.5 17c1-6 12-6 13 0",
  plug: "M7.5 2.5v4M12.5 2.5v4M5 6.5h10v2.5a5 5 0 0 1-10 0zM10 14v3.5",
  pulse: "M2.5 10.5h3l2.5-6.5l4 12l2.5-5.5h3",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 1 0 0-11M13 13l4 4",
  send: "M17 3l-14 5.5l6 2.5l2.5 6zM9 11l8-8",
  shield: SHIELD,
  ticket: "M2.5 5h15v3a2 2 0 0 0 0 4v3h-15v-3a2 2 0 0 0 0-4zM12.5 7.5v.5M12.5 12v.5",
  tray: "M3 11l2.5-7h9l2.5 7v5h-14zM3 11h4l1 2h4l1-2h4",
  verified: `${SHIELD}M7.3 10l2 2l3.4-4`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
