// Puts the page together, and redraws it after each change.

import { showBoard, tick } from "./board.js";
import { clearAll } from "./ending.js";
import { follow } from "./follow.js";
import { offerLog } from "./log.js";
import { attempt, find, ignoreRepeatedClicks, showProblem } from "./page.js";

const clear = find("clear", HTMLButtonElement);

/** @param {Overview | null} overview */
function show(overview) {
  if (overview === null) return showBadge("connection", "Disconnected", "bad");
  const { rows, health } = overview;
  const { sharing } = health;
  showBadge("connection", "Live", "good");
  showBoard(rows);
  clear.disabled = rows.every((row) => row.activity.machine !== undefined);
  if (!sharing) showBadge("sharing", "This machine only", "");
  else if (sharing.connected) showBadge("sharing", `Sharing as ${sharing.machine}`, "accent");
  else showBadge("sharing", "Not sharing", "warning");
  showProblem(sharing?.error ? `Work on other machines may be missing: ${sharing.error}` : "");
}

/**
 * @param {string} id
 * @param {string} textContent
 * @param {string} tone
 */
function showBadge(id, textContent, tone) {
  Object.assign(find(id, HTMLElement), { textContent, className: `badge ${tone}`, hidden: false });
}

attempt(follow(show));
ignoreRepeatedClicks();
clear.addEventListener("click", () => attempt(clearAll()));
setInterval(tick, 1000);
offerLog();
