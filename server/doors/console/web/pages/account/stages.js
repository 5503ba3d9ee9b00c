// What each stage of an intent is called.

import { badge } from "../../ui/panels.js";

/** @type {Record<Stage | "answeredWithFailure" | "cancelled", {name: string, tone: Tone}>} */
const STAGES = {
  queued: { name: "Queued", tone: "warning" },
  delivered: { name: "Delivered", tone: "accent" },
  answered: { name: "Answered", tone: "good" },
  answeredWithFailure: { name: "Failed at the recipient", tone: "bad" },
  failed: { name: "Failed", tone: "bad" },
  cancelled: { name: "Cancelled", tone: "neutral" },
  expired: { name: "Expired", tone: "neutral" },
};

/**
 * @param {Intent} intent
 * @param {Stage} [stage] One of its timeline, if not the last.
 */
export function describeStage({ status, success, errorCode }, stage = status) {
  if (stage === "answered" && success === false) return STAGES.answeredWithFailure;
  if (stage === "failed" && errorCode === "CANCELED") return STAGES.cancelled;
  return STAGES[stage];
}

/** @param {Intent} intent */
export function stageBadge(intent) {
  const { tone, name } = describeStage(intent);
  return badge(tone, name);
}

/** @param {Intent} intent */
export function hasEnded({ status }) {
  return status !== "queued" && status !== "delivered";
}
