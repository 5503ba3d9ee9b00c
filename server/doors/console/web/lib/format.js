// Numbers, times and JSON, as people read them.

import { directoryTime } from "./api.js";
import { escapeControls } from "./direction.js";
import { h } from "./dom.js";

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const SECONDS_IN = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });
}

/** @param {number} change */
export function signed(change) {
  return change.toLocaleString("en", { signDisplay: "always" });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * The API's messages start in lower case. One that starts with an ID or a field's name stays so.
 * @param {string} message
 */
export function sentence(message) {
  return message.replace(/^[a-z](?=[a-z'-]*[,:]?(\s|$))/, (letter) => letter.toUpperCase());
}

/** @param {number} share From 0 to 1. */
export function percent(share) {
  return share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
}

/**
 * In thousandths, as the directory sorts and filters by it.
 * @param {number} value
 */
export function score(value) {
  return value.toFixed(3);
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${number(bytes / 1024 ** power)} ${units[power]}`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${number(milliseconds)} ms`;
  if (milliseconds < 120_000) return `${number(milliseconds / 1000)} s`;
  if (milliseconds < 7_200_000) return `${number(milliseconds / 60_000)} min`;
  return `${number(milliseconds / 3_600_000)} h`;
}

/** @param {string} date A UTC day, such as 2026-01-05. */
export function day(date) {
  return new Date(date).toLocaleDateString("en", {
    month: "short",
    day: "numeric",
    timeZone: "UTC",
  });
}

/** @param {string} time */
export function exactTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/**
 * "3 hours ago", with the exact time as its tooltip.
 * @param {string} time
 */
export function relativeTime(time) {
  const seconds = (Date.parse(time) - directoryTime().getTime()) / 1000;
  const unit = SECONDS_IN.find(([, length]) => Math.abs(seconds) >= length);
  const text = unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : "just now";
  return h("time", { datetime: time, title: exactTime(time) }, text);
}

/**
 * Keeps each number as it was written, where the browser can. `JSON.parse` alone would show
 * 12345678901234567890 as another number.
 * @param {string} text
 */
export function parseExactly(text) {
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const keepSpelling = (_, value, context) =>
    typeof value === "number" && context && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, keepSpelling);
}

/** @param {unknown} value */
export function prettyJson(value) {
  return escapeControls(JSON.stringify(value, null, 2));
}
