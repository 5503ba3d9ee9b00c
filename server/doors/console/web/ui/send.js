// The form that sends an intent as the signed-in agent.

import { asVisitor, isRefusal, path } from "../lib/api.js";
import { h, uniqueId } from "../lib/dom.js";
import { isAddress } from "../lib/names.js";
import { sendIntent } from "../lib/sending.js";
import { confirmation } from "./dialog.js";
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
    const message = { to: chosen.to ?? to, intent, payload, live: chosen.way === "live" };
    await checkTakesPlain(message.to);
    await onAccepted(await sendIntent(message));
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
    !fixed &&
      field(
        "To",
        input("to", { value: to, required: true }),
        "A Beam ID, or an address such as bot@quay.example.",
      ),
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

/**
 * A sealed agent would refuse a plain intent, but only once the directories had seen its text.
 * @param {string} to
 */
async function checkTakesPlain(to) {
  /** @type {Agent | void} */
  const recipient = await asVisitor.get(path`/agents/${to}`).catch((error) => {
    // The sending is refused for the same cause, and says it in the form's terms.
    if (isRefusal(error, 400) || (isRefusal(error, 404) && !isAddress(to))) return;
    if (!isRefusal(error, 503) || !isAddress(to)) throw error;
    return confirmation({
      title: "Send it unsealed?",
      text: `The directory of ${to} cannot be asked whether that agent takes only sealed intents. Both directories can read what the console sends.`,
      submit: "Send it unsealed",
    });
  });
  if (recipient?.encryptionKey) {
    throw new Error(
      "to: this agent takes only sealed intents, which the console cannot send. Use an SDK or the command line",
    );
  }
}
