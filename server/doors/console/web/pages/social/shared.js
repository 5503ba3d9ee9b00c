// What the pages on accords and maydays have in common.

import { badge, viewSwitch } from "../../ui/panels.js";

/** @type {Record<AccordState, Tone>} */
const TONES = { proposed: "accent", active: "good", challenged: "warning", dissolved: "neutral" };

export function socialSwitch() {
  return viewSwitch("Social", { Maydays: "/console/maydays", Accords: "/console/accords" });
}

/** @param {AccordState} state */
export function stateBadge(state) {
  return badge(TONES[state] ?? "neutral", state);
}
