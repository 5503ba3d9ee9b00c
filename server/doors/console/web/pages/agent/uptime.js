// Thirty days of uptime, one bar a day.

import { h } from "../../lib/dom.js";
import { day, percent, relativeTime } from "../../lib/format.js";
import { panel } from "../../ui/panels.js";

/**
 * @param {Agent} agent
 * @param {UptimeDay[]} days
 */
export function uptimePanel(agent, days) {
  const firstDay = agent.createdAt.slice(0, "2026-01-05".length);
  const bars = days.map(({ date, uptime }) => {
    const existed = date >= firstDay;
    const label = `${day(date)}: ${existed ? percent(uptime) : "not registered yet"}`;
    // The height says the same as the colour, for those who cannot tell the colours apart.
    const tone = existed ? toneOf(uptime) : "absent";
    return h(
      "li",
      { class: tone, "--share": uptime, title: label },
      h("span", { class: "unseen" }, label),
    );
  });
  const lead = agent.lastSeen
    ? ["Last heard from ", relativeTime(agent.lastSeen), "."]
    : "Never heard from.";
  const ends = [days[0] && day(days[0].date), "Today"].map((text) => h("span", {}, text));
  return panel(
    { title: "Uptime", lead },
    h("div", {}, h("ol", { class: "uptime" }, bars), h("div", { class: "axis" }, ends)),
  );
}

/**
 * @param {number} uptime
 * @returns {Tone}
 */
function toneOf(uptime) {
  if (uptime >= 0.95) return "good";
  if (uptime >= 0.5) return "warning";
  return uptime > 0 ? "bad" : "neutral";
}
