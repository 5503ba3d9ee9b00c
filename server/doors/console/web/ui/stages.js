// What each stage of an intent is called.

import { badge } from "./panels.js";

/** @typedef {Pick<Intent, "status" | "success" | "errorCode"> & {refused?: boolean}} Standing */

/** @type {Record<Stage | "answeredWithFailure" | "cancelled" | "refused", {name: string, tone: Tone}>} */
const STAGES = {
  queued: { name: "Queued", tone: "warning" },
  delivered: { name: "Delivered", tone: "accent" },
  answered: { name: "Answered", tone: "good" },
  answeredWithFailure: { name: "Failed at the recipient", tone: "bad" },
  failed: { name: "Failed", tone: "bad" },
  refused: { name: "Refused", tone: "bad" },
  cancelled: { name: "Cancelled", tone: "neutral" },
  expired: { name: "Expired", tone: "neutral" },
};

/**
 * @param {Standing} intent
 * @param {Stage} [stage] One of its timeline, if not the last.
 */
export function describeStage({ status, success, errorCode, refused }, stage = status) {
  if (refused) return STAGES.refused;
  if (stage === "answered" && success === false) return STAGES.answeredWithFailure;
  if (stage === "failed" && errorCode === "CANCELED") return STAGES.cancelled;
  return STAGES[stage];
}

/** @param {Standing} intent */
export function stageBadge(intent) {
  const { tone, name } = describeStage(intent);
  return badge(tone, name);
}

/** @param {Standing} intent */
export function hasEnded({ status }) {
  return status !== "queued" && status !== "delivered";
}
