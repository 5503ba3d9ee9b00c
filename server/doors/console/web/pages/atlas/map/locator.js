// For a screen that shows only a part of the sheet: all of it in small, with that part framed.

import { h, svg } from "../../../lib/dom.js";
import { discs } from "./drawing.js";
import { viewBoxOf } from "./geometry.js";
import { SHEET } from "./land.js";
import { regionShapes } from "./scenery.js";

/**
 * Also scrolls `view` to the largest city, once it is on the page.
 * @param {HTMLElement} view Scrolls over the sheet.
 * @param {import("./settle.js").Site[]} sites The largest first.
 */
export function locator(view, sites) {
  const frame = svg("rect", { class: "frame", height: SHEET.height });
  function follow() {
    const scale = SHEET.width / (view.scrollWidth || 1);
    frame.setAttribute("x", String(view.scrollLeft * scale));
    frame.setAttribute("width", String(view.clientWidth * scale));
  }
  /** @param {number} across From 0 to 1. */
  function centreOn(across) {
    view.scrollLeft = across * view.scrollWidth - view.clientWidth / 2;
  }
  /** @param {MouseEvent} event */
  function onclick({ clientX }) {
    const { left, width } = picture.getBoundingClientRect();
    centreOn((clientX - left) / width);
  }
  const layers = [regionShapes(), discs(sites), frame];
  const picture = svg("svg", { viewBox: viewBoxOf(SHEET), onclick }, layers);

  view.addEventListener("scroll", follow);
  new ResizeObserver(follow).observe(view);
  requestAnimationFrame(() => centreOn(sites[0] ? sites[0].x / SHEET.width : 0.5));
  const hint = h("p", {}, "Swipe the map sideways, or tap the small one, to see all six regions.");
  return h("div", { class: "locator", "aria-hidden": "true" }, picture, hint);
}
