// What each stage of an intent is called.

import { badge } from "../../ui/panels.js";

/** @type {Record<Stage, {name: string, tone: Tone}>} */
export const STAGES = {
  queued: { name: "Queued", tone: "warning" },
  delivered: { name: "Delivered", tone: "accent" },
  answered: { name: "Answered", tone: "good" },
  failed: { name: "Failed", tone: "bad" },
  expired: { name: "Expired", tone: "neutral" },
};

/** @param {Intent} intent */
export function stageBadge({ status }) {
  return badge(STAGES[status].tone, STAGES[status].name);
}

/** @param {Intent} intent */
export function hasEnded({ status }) {
  return status !== "queued" && status !== "delivered";
}
