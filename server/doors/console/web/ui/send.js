// The form that sends an intent as the signed-in agent.

import { h, uniqueId } from "../lib/dom.js";
import { sendIntent } from "../lib/sending.js";
import { field, form, input, jsonInput, select } from "./forms.js";

const WAYS = { live: "Live: wait for the answer", mail: "Mail: it waits for the recipient" };

/**
 * @param {object} options
 * @param {string} options.to
 * @param {boolean} [options.fixed] Whether the recipient cannot be changed.
 * @param {string[]} [options.intents] Those to suggest. The first is filled in.
 * @param {string} [options.text] What the payload says at first.
 * @param {keyof typeof WAYS} [options.way]
 * @param {(nonce: string) => unknown} options.onAccepted
 */
export function sendForm({ to, fixed, intents = [], text = "Hello", way, onAccepted }) {
  /** @param {Record<string, string>} values */
  async function onSubmit({ intent, payload, ...chosen }) {
    const live = chosen.way === "live";
    await onAccepted(await sendIntent({ to: chosen.to ?? to, intent, payload, live }));
  }

  const list = uniqueId();
  const suggestions = intents.map((value) => h("option", { value }));
  const name = input("intent", {
    value: intents[0] ?? "greet",
    maxlength: 200,
    required: true,
    list,
  });
  return form(
    { submit: "Send", onSubmit },
    !fixed && field("To", input("to", { value: to, required: true })),
    h(
      "div",
      { class: "columns" },
      field("Intent", name),
      field("Delivery", select("way", WAYS, way)),
    ),
    h("datalist", { id: list }, suggestions),
    field("Payload", jsonInput("payload", JSON.stringify({ text }, null, 2)), "A JSON object."),
  );
}
