// The mail that waits for the signed-in agent, which its owner can answer or discard.

import { asAgent, directoryTime, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { parseExactly, prettyJson, relativeTime } from "../../lib/format.js";
import { withPayload } from "../../lib/frames.js";
import { redraw } from "../../lib/navigation.js";
import { signedInAgent } from "../../lib/session.js";
import { agentLink } from "../../ui/agent.js";
import { codeBlock } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { fileList } from "../../ui/files.js";
import { action, field, jsonInput } from "../../ui/forms.js";
import { paged, source } from "../../ui/lists.js";
import { emptyState, page, panel } from "../../ui/panels.js";

/** @param {Visit} visit */
export default async function mailbox({ signal }) {
  const address = path`/agents/${signedInAgent().beamId}/mail`;
  const waiting = source(asAgent, address, "mail", { signal, parse: parseExactly });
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
  const lead = ["From ", agentLink(mail.from), ", expires ", relativeTime(mail.expiresAt)];
  const aside = [
    h("a", { class: "button small", href: path`/console/intents/${mail.nonce}` }, "Timeline"),
    action("Discard", () => askToDiscard(mail), "small"),
    action("Answer", () => askForAnswer(mail), "small"),
  ];
  const content = [fileList(mail.payload), codeBlock(prettyJson(mail.payload))];
  return panel({ title: mail.intent, lead, aside }, content);
}

/** @param {Mail} mail */
function askForAnswer({ nonce, from }) {
  /** @param {Record<string, string>} values */
  function onSubmit({ payload }) {
    const result = { v: "1", success: true, nonce, timestamp: directoryTime() };
    return asAgent.post(path`/intents/${nonce}/result`, withPayload(result, payload));
  }
  const text = "It goes as a successful result, proved by your API key and not signed.";
  ask(
    {
      title: `Answer ${from}`,
      text,
      submit: "Send the answer",
      look: "primary",
      onSubmit,
      done: "The answer is sent.",
    },
    field("Payload", jsonInput("payload", "{}")),
  );
}

/** @param {Mail} mail */
function askToDiscard({ nonce, from }) {
  ask({
    title: "Discard this mail?",
    text: `The agent will not get it, and ${from} learns that it was discarded.`,
    submit: "Discard",
    onSubmit: () => asAgent.delete(path`/intents/${nonce}`),
    done: "The mail is discarded.",
  });
}
