// The daemon's log, a day at a time.

import { attempt, call, find } from "./page.js";

const LINES_SHOWN = 500;

const panel = find("log", HTMLDetailsElement);
const day = find("log-day", HTMLSelectElement);
const remove = find("log-delete", HTMLButtonElement);
const lines = find("log-lines", HTMLElement);

export function offerLog() {
  panel.addEventListener("toggle", () => panel.open && attempt(showDays()));
  day.addEventListener("change", () => attempt(showLines()));
  remove.addEventListener("click", () => {
    attempt(call("/logs/delete", { date: day.value }).then(showDays));
  });
}

async function showDays() {
  /** @type {{days: {date: string}[]}} */
  const { days } = await call("/logs/days");
  day.replaceChildren(...days.map(({ date }) => new Option(date)));
  day.hidden = remove.hidden = days.length === 0;
  if (days.length > 0) await showLines();
  else lines.textContent = "The log is empty.";
}

async function showLines() {
  /** @type {{content: string}} */
  const { content } = await call(`/logs?date=${day.value}&tail=${LINES_SHOWN}`);
  lines.textContent = content;
  lines.scrollTop = lines.scrollHeight;
}
