// The mail that waits for the signed-in agent, which its owner can answer or discard.

import { asAgent, directoryTime, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { parseExactly, relativeTime } from "../../lib/format.js";
import { withPayload } from "../../lib/frames.js";
import { senderOf } from "../../lib/names.js";
import { redraw } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { agentLink } from "../../ui/agent.js";
import { ask } from "../../ui/dialog.js";
import { action, field, input, jsonInput, select } from "../../ui/forms.js";
import { paged, source } from "../../ui/lists.js";
import { emptyState, page, panel } from "../../ui/panels.js";
import { isSealed, payloadView } from "../../ui/payload.js";

/** @param {Visit} visit */
export default async function mailbox({ signal }) {
  const address = path`/agents/${signedInAgent().beamId}/mail`;
  const waiting = source(asAgent, address, "mail", {
    query: { limit: 20 },
    signal,
    parse: parseExactly,
  });
  const list = await paged(waiting, h("div", { class: "stack" }), letter);
  const lead =
    "Mail waits here until it is answered. Looking at it takes nothing from the running agent.";
  return page(
    { title: "Mailbox", lead, aside: action("Refresh", redraw) },
    list ??
      emptyState({
        icon: "tray",
        title: "No mail is waiting",
        text: "Mail that has ended is under Intents.",
      }),
  );
}

/** @param {Mail} mail */
function letter(mail) {
  const lead = [
    "From ",
    agentLink(senderOf(mail)),
    mail.onBehalfOf && [" on behalf of ", agentLink(mail.onBehalfOf)],
    ", expires ",
    relativeTime(mail.expiresAt),
  ];
  const aside = [
    h("a", { class: "button small", href: path`/console/intents/${mail.nonce}` }, "Timeline"),
    action("Discard", () => askToDiscard(mail), "small"),
    // Its sender takes only a sealed answer, which the console cannot make.
    !isSealed(mail.payload) && action("Answer", () => askForAnswer(mail), "small"),
  ];
  return panel({ title: mail.intent, lead, aside }, payloadView(mail.payload));
}

/** @param {Mail} mail */
function askForAnswer(mail) {
  const { nonce } = mail;

  /** @param {Record<string, string>} values */
  function onSubmit({ outcome, payload, error, errorCode }) {
    const header = { v: "1", nonce, timestamp: directoryTime() };
    const result =
      outcome === "success"
        ? withPayload({ ...header, success: true }, payload)
        : { ...header, success: false, error, errorCode: errorCode || undefined };
    return asAgent.post(path`/intents/${nonce}/result`, result);
  }
  ask(
    {
      title: `Answer ${senderOf(mail)}`,
      text: "The result is proved by your sign-in, and is not signed.",
      submit: "Send the answer",
      look: "primary",
      draft: nonce,
      onSubmit,
      done: "The answer is sent.",
    },
    answerFields(),
  );
}

function answerFields() {
  const outcome = select("outcome", { success: "Success", failure: "Failure" });
  const success = h("fieldset", { class: "form" }, field("Payload", jsonInput("payload", "{}")));
  const failure = h(
    "fieldset",
    { class: "form" },
    field("What went wrong", h("textarea", { name: "error", rows: 3, required: true })),
    field(
      "Error code",
      input("errorCode"),
      "Optional. For the sender's program, such as SOLD_OUT.",
    ),
  );
  function showChosen() {
    success.hidden = success.disabled = outcome.value !== "success";
    failure.hidden = failure.disabled = outcome.value !== "failure";
  }
  outcome.addEventListener("change", showChosen);
  showChosen();
  return [field("Outcome", outcome), success, failure];
}

/** @param {Mail} mail */
function askToDiscard(mail) {
  ask({
    title: "Discard this mail?",
    text: `The agent will not get it, and ${senderOf(mail)} learns that it was discarded.`,
    submit: "Discard",
    onSubmit: () => asAgent.delete(path`/intents/${mail.nonce}`),
    done: "The mail is discarded.",
  });
}
