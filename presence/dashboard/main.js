// Follows the daemon's events, and redraws after each.

import { showBoard, tick } from "./board.js";
import { offerLog } from "./log.js";
import { attempt, call, find, showProblem } from "./page.js";

/** A burst of reports costs a few redraws, not one for each. */
const REST_MS = 200;

const clear = find("clear", HTMLButtonElement);
let isStale = false;
let isDrawing = false;

async function redraw() {
  isStale = true;
  if (isDrawing) return;
  isDrawing = true;
  try {
    while (isStale) {
      isStale = false;
      show(await call("/overview"));
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
  } finally {
    isDrawing = false;
  }
}

/** @param {Overview} overview */
function show({ rows, health: { sharing } }) {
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

const events = new EventSource("/events");
events.addEventListener("open", () => showBadge("connection", "Live", "good"));
events.addEventListener("error", () => showBadge("connection", "Disconnected", "bad"));
events.addEventListener("message", () => attempt(redraw()));
clear.addEventListener("click", () => attempt(call("/clear", {})));
setInterval(tick, 1000);
offerLog();
