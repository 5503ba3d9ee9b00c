// What the recipient of a task reports while it works.

import { asAgent, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { eventsOf } from "../lib/events.js";
import { poll } from "../lib/polling.js";
import { panel } from "./panels.js";

const RECONNECT_PAUSE = 500;

/**
 * Hands on each report once and in order, across lost connections, until the task ends.
 * @param {string} nonce
 * @param {AbortSignal} signal
 * @param {(report: Progress, startsRun: boolean) => void} onReport
 */
export async function followProgress(nonce, signal, onReport) {
  let lastId = "";
  let run = "";

  async function readOn() {
    // A browser has six connections to a host, so a hidden tab gives its own back.
    const reading = new AbortController();
    const stop = AbortSignal.any([signal, reading.signal]);
    document.addEventListener("visibilitychange", () => reading.abort(), { signal: stop });
    try {
      const options = { headers: { "last-event-id": lastId }, signal: stop };
      const address = path`/intents/${nonce}/events`;
      const response = await asAgent.request("GET", address, undefined, options);
      for await (const { event, id, data } of eventsOf(response)) {
        if (event === "end") return false;
        /** @type {Progress} */
        const report = JSON.parse(data);
        onReport(report, report.run !== run);
        [lastId, run] = [id, report.run];
      }
    } finally {
      reading.abort();
    }
  }

  // Trouble is not shown from here: the page's request for the status meets it too.
  await poll({ every: RECONNECT_PAUSE, signal, onFailure: () => {} }, readOn);
}

/** The text of the latest run. It is hidden for as long as there is none. */
export function textPanel() {
  const text = new Text();
  const box = h(
    "div",
    { class: "written", role: "log", tabindex: 0 },
    h("p", { dir: "auto" }, text),
  );
  const element = h("div", { hidden: true }, panel({ title: "Text" }, box));
  return {
    element,
    /** @type {(report: Progress, startsRun: boolean) => void} */
    add(report, startsRun) {
      if (startsRun) text.data = "";
      text.appendData(report.text ?? "");
      element.hidden = text.length === 0;
    },
  };
}
