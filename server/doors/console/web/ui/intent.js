// One intent from its acceptance to its end, followed for as long as it is open.

import { asAgent, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, exactTime, parseExactly } from "../lib/format.js";
import { explain } from "../lib/messages.js";
import { recipientOf } from "../lib/names.js";
import { poll } from "../lib/polling.js";
import { signedInAgent } from "../lib/session.js";
import { jsonBlock, prose } from "./code.js";
import { ask } from "./dialog.js";
import { action } from "./forms.js";
import { facts, notice, panel } from "./panels.js";
import { isSealed, payloadView } from "./payload.js";
import { followProgress, textPanel } from "./progress.js";
import { describeStage, hasEnded, stageBadge } from "./stages.js";

/** A wait ends early only when the intent does, so this is how late a delivery may show. */
const WAIT_SECONDS = 5;
const PAUSE = 500;

/**
 * `controls` are its stage and the button that cancels it. `content` is all that happens to it.
 * @param {string} nonce
 * @param {AbortSignal} signal
 */
export async function followIntent(nonce, signal) {
  /** @type {(wait?: number) => Promise<Intent>} */
  const read = (wait) =>
    asAgent.get(path`/intents/${nonce}`, { query: { wait }, signal, parse: parseExactly });
  let intent = await read();

  const stage = h("span", { role: "status" });
  const cancel = action("Cancel the task", () => askToCancel(intent));
  const history = h("div");
  const note = h("div", { role: "status" }, intent.note && latestNote(intent.note));
  const text = textPanel();
  const ending = h("div");
  const trouble = h("div", { role: "alert" });

  function draw() {
    fill(stage, stageBadge(intent));
    fill(history, steps(intent));
    fill(ending, outcome(intent));
    if (hasEnded(intent)) cancel.remove();
  }

  /** @param {number} [wait] */
  async function refresh(wait) {
    const latest = await read(wait);
    const differs = latest.status !== intent.status || latest.waitingFor !== intent.waitingFor;
    fill(trouble);
    // Two requests may cross, and an ending is final.
    if (differs && !hasEnded(intent)) {
      intent = latest;
      draw();
    }
    return !hasEnded(intent);
  }

  const onFailure = (/** @type {Error} */ error) => fill(trouble, notice("bad", explain(error)));
  if (!hasEnded(intent))
    void poll({ every: PAUSE, signal, onFailure }, () => refresh(WAIT_SECONDS));
  void followProgress(nonce, signal, (report, startsRun) => {
    text.add(report, startsRun);
    if (report.note) fill(note, latestNote(report.note));
    else if (isSealed(report.data)) fill(note, latestNote("Its reports are sealed."));
    if (startsRun && !hasEnded(intent)) refresh().catch(onFailure);
  });

  draw();
  const canCancel = !hasEnded(intent) && intent.from === signedInAgent().beamId;
  const parts = [trouble, panel({ title: "Timeline" }, history, note), text.element, ending];
  return {
    intent,
    controls: [stage, canCancel && cancel],
    content: h("div", { class: "stack" }, parts),
  };
}

/** @param {Intent} intent */
function askToCancel(intent) {
  ask({
    title: "Cancel this task?",
    text: `It ends at once, and ${recipientOf(intent)} is told to stop. What it has done so far is not undone.`,
    submit: "End the task",
    onSubmit: () => asAgent.post(path`/intents/${intent.nonce}/cancel`),
    done: "The task is cancelled.",
  });
}

/** @param {string} note */
function latestNote(note) {
  return facts({ "Latest note": note });
}

/** @param {Intent} intent */
function steps(intent) {
  const start = Date.parse(intent.timeline[0].at);
  const items = intent.timeline.map(({ status, at }, index) => {
    const { tone, name } = describeStage(intent, status);
    const when = index === 0 ? exactTime(at) : `after ${duration(Date.parse(at) - start)}`;
    const time = h("time", { class: "muted", datetime: at, title: exactTime(at) }, when);
    return h("li", { class: tone }, h("b", {}, name), time);
  });
  const awaited =
    intent.waitingFor ?? (intent.status === "queued" ? "the recipient" : "the answer");
  return h(
    "ol",
    { class: "timeline" },
    items,
    !hasEnded(intent) &&
      h("li", { class: "awaited muted" }, h("span", {}, prose(`Waiting for ${awaited}`))),
  );
}

/** @param {Intent} intent */
function outcome({ status, result, error, errorCode }) {
  if (errorCode === "CANCELED") return null;
  if (error) return failure(error, errorCode);
  if (status !== "answered") return null;
  if (!result) return notice("neutral", "The result is no longer kept.");
  // The cause of a sealed failure is inside its payload.
  const cause = isSealed(result.payload) ? null : result.error;
  return panel(
    { title: "Result" },
    !result.success && failure(cause, result.errorCode),
    (result.success || Boolean(result.payload)) && payloadView(result.payload ?? {}),
    h("details", {}, h("summary", {}, "The whole frame"), jsonBlock(result)),
  );
}

/**
 * A recipient may have put anything in either.
 * @param {unknown} error
 * @param {unknown} code
 */
function failure(error, code) {
  const words = typeof error === "string" && error ? error : "the recipient did not succeed";
  return notice("bad", words, " ", typeof code === "string" && h("code", {}, code));
}
