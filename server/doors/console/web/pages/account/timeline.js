// One intent from its acceptance to its end, followed for as long as it is open.

import { asAgent, path } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { duration, exactTime, parseExactly, prettyJson } from "../../lib/format.js";
import { poll } from "../../lib/polling.js";
import { agentLink } from "../../ui/agent.js";
import { codeBlock, copyable } from "../../ui/code.js";
import { facts, notice, page, panel } from "../../ui/panels.js";
import { STAGES, hasEnded, stageBadge } from "./stages.js";

/** A wait ends early only when the intent does, so this is how late a delivery may show. */
const WAIT_SECONDS = 5;
const PAUSE = 500;

/** @param {Visit} visit */
export default async function timeline({ params: { nonce }, signal }) {
  /** @type {(wait?: number) => Promise<Intent>} */
  const read = (wait) =>
    asAgent.get(path`/intents/${nonce}`, { query: { wait }, signal, parse: parseExactly });
  const stage = h("span", { role: "status" });
  const progress = h("div", { class: "stack" });
  const trouble = h("div", { role: "alert" });

  /** @type {Stage | undefined} */
  let shown;
  /** @param {Intent} intent */
  function show(intent) {
    fill(trouble);
    if (intent.status !== shown) {
      fill(stage, stageBadge(intent));
      fill(progress, panel({ title: "Timeline" }, steps(intent)), outcome(intent));
    }
    shown = intent.status;
    return !hasEnded(intent);
  }

  const intent = await read();
  const onFailure = (/** @type {Error} */ error) => fill(trouble, notice("bad", error.message));
  if (show(intent))
    void poll({ every: PAUSE, signal, onFailure }, async () => show(await read(WAIT_SECONDS)));

  const envelope = facts({
    From: agentLink(intent.from),
    To: agentLink(intent.to),
    Way: intent.queued ? "Mail: at least once" : "Live: at most once",
    Nonce: copyable(intent.nonce, "the nonce"),
  });
  return page(
    { title: intent.intent, aside: stage },
    trouble,
    h("div", { class: "with-aside" }, progress, panel({ title: "Envelope" }, envelope)),
  );
}

/** @param {Intent} intent */
function steps(intent) {
  const start = Date.parse(intent.timeline[0].at);
  const items = intent.timeline.map(({ status, at }, index) => {
    const when = index === 0 ? exactTime(at) : `after ${duration(Date.parse(at) - start)}`;
    const time = h("time", { class: "muted", datetime: at, title: exactTime(at) }, when);
    return h("li", { class: STAGES[status].tone }, h("b", {}, STAGES[status].name), time);
  });
  const awaited =
    intent.status === "queued" ? "Waiting for the recipient" : "Waiting for the answer";
  return h(
    "ol",
    { class: "timeline" },
    items,
    !hasEnded(intent) && h("li", { class: "awaited muted" }, awaited),
  );
}

/** @param {Intent} intent */
function outcome({ status, result, error, errorCode }) {
  if (error) return notice("bad", error, " ", h("code", {}, errorCode));
  if (status !== "answered") return null;
  if (!result) return notice("neutral", "The result is no longer kept.");
  return panel(
    { title: "Result" },
    !result.success && notice("warning", "The recipient answered that it did not succeed."),
    codeBlock(prettyJson(result.success ? (result.payload ?? {}) : result)),
    h("details", {}, h("summary", {}, "The whole frame"), codeBlock(prettyJson(result))),
  );
}
