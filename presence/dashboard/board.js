// The activities, by project.

import { end } from "./ending.js";
import { attempt, element, find } from "./page.js";

/** @param {Row[]} rows */
export function showBoard(rows) {
  const colliding = rows.filter(collides);
  find("figures", HTMLElement).replaceChildren(
    figure("Agents", new Set(rows.map((row) => row.activity.actor)).size),
    figure("Activities", rows.length),
    figure("Leases", rows.filter((row) => row.activity.exclusive).length),
    figure("Colliding", colliding.length, colliding.length > 0 ? "warning" : ""),
  );
  const projects = Map.groupBy(rows, (row) => row.project ?? "Outside any repository");
  const sections = [...projects].map(([name, members]) => project(name, members));
  find("board", HTMLElement).replaceChildren(...(rows.length > 0 ? sections : [nobody()]));
  document.title = colliding.length > 0 ? `(${colliding.length}) Presence` : "Presence";
  tick();
}

/** Brings every age up to date. */
export function tick() {
  for (const time of document.querySelectorAll("time")) {
    const age = Date.now() - Date.parse(time.dateTime);
    if (time.className === "start") time.textContent = `for ${span(Math.max(age, 0))}`;
    else time.textContent = age < 0 ? `${span(-age)} left` : "expired";
  }
}

/** @param {Row} row */
function collides(row) {
  return row.collidesWith.length > 0;
}

/**
 * @param {string} name
 * @param {number} count
 */
function figure(name, count, tone = "") {
  return element("div", `card ${tone}`, element("dt", "", name), element("dd", "", String(count)));
}

function nobody() {
  const init = element("code", "", "beam-directory presence init");
  return element(
    "section",
    "card empty",
    element("h2", "", "Nobody is working right now"),
    element("p", "muted", "Agents appear here as they edit, once you have run ", init, "."),
  );
}

/**
 * @param {string} name
 * @param {Row[]} rows
 */
function project(name, rows) {
  const hasSeveralTrees = new Set(rows.flatMap((row) => row.tree ?? [])).size > 1;
  const ordered = rows.toSorted((a, b) => Number(collides(b)) - Number(collides(a)));
  const items = ordered.map((row) => item(row, hasSeveralTrees));
  return element("section", "card", element("h2", "", name), element("ul", "", ...items));
}

/**
 * @param {Row} row
 * @param {boolean} namesTree
 */
function item(row, namesTree) {
  const { activity, tree, collidesWith } = row;
  const who = element(
    "div",
    "",
    element("b", "", activity.actorLabel),
    activity.machine !== undefined && element("small", "muted", "on another machine"),
    namesTree && tree !== null && element("small", "muted", `in ${tree}`),
  );
  const what = element(
    "div",
    "",
    element("span", `badge ${tone(activity.action)}`, activity.action),
    activity.exclusive && element("span", "badge good", "lease"),
    element("code", "", shortTarget(row)),
    activity.detail !== "" && element("small", "muted", activity.detail),
    collides(row) && element("small", "warning", `Collides with ${collidesWith.join(", ")}`),
  );
  const when = element(
    "div",
    "muted when",
    element("small", "", time("start", activity.startedAt)),
    element("small", "", time("expiry", activity.heartbeat + activity.ttlMs)),
  );
  const button = activity.machine === undefined && endButton(activity);
  return element("li", collides(row) ? "colliding" : "", who, what, when, button);
}

/** @param {Activity} activity */
function endButton(activity) {
  const button = element("button", "", "End");
  button.ariaLabel = `End ${activity.action} by ${activity.actorLabel}`;
  button.addEventListener("click", () => attempt(end(activity)));
  return button;
}

/** @param {string} action */
function tone(action) {
  if (action.startsWith("git:")) return "bad";
  return action.startsWith("editing") ? "accent" : "";
}

/** @param {Row} row */
function shortTarget({ activity, tree, path }) {
  const target = path ?? activity.target;
  if (target === tree || target === ".") return "whole tree";
  return tree !== null && target.startsWith(`${tree}/`) ? target.slice(tree.length + 1) : target;
}

/**
 * @param {"start" | "expiry"} kind
 * @param {number} at
 */
function time(kind, at) {
  const made = element("time", kind);
  made.dateTime = new Date(at).toISOString();
  return made;
}

/** @param {number} milliseconds */
function span(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}
