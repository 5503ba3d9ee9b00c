// Sends an agent an intent from its own page, and follows the answer there.

import { isRefusal, path, withQuery } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { nameOf } from "../../lib/names.js";
import { remember } from "../../lib/navigation.js";
import { currentPath } from "../../lib/root.js";
import { session } from "../../lib/session.js";
import { ECHO } from "../../ui/agent.js";
import { action, failedPart } from "../../ui/forms.js";
import { followIntent } from "../../ui/intent.js";
import { panel } from "../../ui/panels.js";
import { sendForm } from "../../ui/send.js";
import { agentSignIn, newAgentLink } from "../sign-in.js";

/**
 * @param {Agent} agent
 * @param {AbortSignal} signal
 */
export function tryPanel(agent, signal) {
  if (agent.suspended) return null;
  if (agent.encryptionKey) return sealedPanel();
  if (!session.agent) return signedOutPanel();

  const answer = h("div", { class: "stack", hidden: true });
  let following = new AbortController();

  /** @param {string} nonce */
  async function follow(nonce) {
    following.abort();
    following = new AbortController();
    const stop = AbortSignal.any([signal, following.signal]);
    try {
      const { intent, controls, content } = await followIntent(nonce, stop);
      const name = h("a", { href: path`/console/intents/${nonce}` }, intent.intent);
      fill(
        answer,
        h("div", { class: "row" }, h("h2", {}, "Your intent ", name), controls),
        content,
      );
      answer.hidden = intent.to !== agent.beamId;
    } catch (error) {
      if (stop.aborted) return;
      fill(
        answer,
        failedPart(/** @type {Error} */ (error), () => follow(nonce)),
      );
      // The address may have come from someone else, whose intent it names.
      answer.hidden = isRefusal(error, 403, 404);
    }
  }

  const form = sendForm({
    to: nameOf(agent),
    fixed: true,
    intents: agent.capabilities,
    text: agent.examples[0],
    way: agent.reachableBy || agent.beamId === ECHO ? "live" : "mail",
    async onAccepted(nonce) {
      if (signal.aborted) return;
      remember(withQuery(currentPath(), { tried: nonce }));
      await follow(nonce);
      // To the top, since the answer grows downwards.
      answer.scrollIntoView();
    },
  });
  const tried = new URLSearchParams(location.search).get("tried");
  if (tried) void follow(tried);

  const lead = `As ${session.agent.beamId}. The answer shows here as it is written.`;
  return h("div", { class: "stack" }, panel({ title: "Try it", lead }, form), answer);
}

function sealedPanel() {
  const lead =
    "No directory can read what it is sent. The console cannot seal, so call it from an SDK or the command line, which seal by themselves.";
  return panel({ title: "It takes only sealed intents", lead });
}

function signedOutPanel() {
  const ways = h("div", { class: "stack" });
  const signIn = action("Sign in to try it", async () => {
    fill(ways, await agentSignIn());
    ways.querySelector("input")?.focus();
  });
  fill(ways, h("div", { class: "row" }, signIn, newAgentLink("button")));
  const lead = "Send it an intent from an agent of your own, and watch its answer come in.";
  return panel({ title: "Try it", lead }, ways);
}
