// Sends an intent as the signed-in agent. Its API key stands in for a signature.

import { Refusal, asAgent, directoryTime, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { toHex } from "../../lib/hex.js";
import { navigate } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { ECHO } from "../../ui/agent.js";
import { field, form, input, jsonInput, select, withPayload } from "../../ui/forms.js";
import { page } from "../../ui/panels.js";

const WAYS = { live: "Live: wait for the answer", mail: "Mail: it waits for the recipient" };

/** After these the intent was accepted, and its timeline says more than a message could. */
const ENDINGS = ["TIMEOUT", "DELIVERY_FAILED"];

/** @param {Visit} visit */
export default function send({ query, signal }) {
  const from = signedInAgent().beamId;

  /** @param {Record<string, string>} values */
  async function onSubmit({ to, intent, payload, way }) {
    const nonce = newNonce();
    const frame = withPayload(
      { v: "1", intent, from, to, nonce, timestamp: directoryTime() },
      payload,
    );
    try {
      await asAgent.post(way === "live" ? "/intents/send" : "/intents", frame);
    } catch (error) {
      if (!(error instanceof Refusal && ENDINGS.includes(error.code))) throw error;
    }
    if (!signal.aborted) navigate(path`/console/intents/${nonce}`);
  }

  const fields = [
    field("To", input("to", { value: query.get("to") ?? ECHO, required: true })),
    h(
      "div",
      { class: "columns" },
      field("Intent", input("intent", { value: "greet", maxlength: 200, required: true })),
      field("Delivery", select("way", WAYS)),
    ),
    field("Payload", jsonInput("payload", '{\n  "text": "Hello"\n}'), "A JSON object."),
  ];
  return page(
    {
      title: "Send an intent",
      lead: `From ${from}. The directory attests it in place of a signature.`,
    },
    h("div", { class: "panel" }, form({ submit: "Send", onSubmit }, fields)),
  );
}

/** Not `randomUUID`, which a page served over plain HTTP does not have. */
function newNonce() {
  return toHex(crypto.getRandomValues(new Uint8Array(16)));
}
