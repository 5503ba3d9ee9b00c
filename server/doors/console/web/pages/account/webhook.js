// Where the signed-in agent's intents are posted.

import { asAgent, path } from "../../lib/api.js";
import { signedInAgent } from "../../lib/session.js";
import { outsideLink } from "../../ui/agent.js";
import { copyable } from "../../ui/code.js";
import { ask, confirmation } from "../../ui/dialog.js";
import { action, field, form, input } from "../../ui/forms.js";
import { fullScopeView } from "../../ui/identity.js";
import { emptyState, facts, page, panel } from "../../ui/panels.js";
import { forgetSecret, revealSecret, secretsAbout } from "../../ui/secret.js";

const TOPIC = "webhook";

/** @param {Visit} visit */
export default async function webhook({ signal }) {
  const { beamId, scope } = signedInAgent();
  if (scope !== "full") return fullScopeView("Webhook");
  const route = path`/agents/${beamId}/webhook`;
  /** @type {{url: string | null}} */
  const { url } = await asAgent.get(route, { signal });

  /** @param {Record<string, string>} values */
  async function onSubmit(values) {
    if (url) {
      const text =
        "It gets a new secret, so a receiver that has the old one will refuse its posts.";
      await confirmation({ title: "Replace the webhook?", text, submit: "Replace" });
    }
    const { secret } = await asAgent.call("PUT", route, values);
    await revealSecret(
      { topic: TOPIC, id: beamId, title: "The webhook's secret" },
      facts({
        Secret: copyable(secret, "the secret"),
        "How to check a post with it": outsideLink("https://www.standardwebhooks.com/"),
      }),
    );
  }

  const askToRemove = () =>
    ask({
      title: "Remove the webhook?",
      text: "Mail then waits for a socket, a poll or a new webhook.",
      submit: "Remove",
      async onSubmit() {
        await asAgent.delete(route);
        forgetSecret(TOPIC, beamId);
      },
      done: "The webhook is removed.",
    });

  const current = url
    ? panel(
        { title: "Intents are posted to", aside: action("Remove", askToRemove, "small") },
        copyable(url, "the URL"),
      )
    : emptyState({
        icon: "hook",
        title: "No webhook",
        text: "Intents wait for a socket or a poll.",
      });
  const address = input("url", { type: "url", required: true, placeholder: "https://" });
  const submit = url ? "Replace the webhook" : "Set the webhook";
  return page(
    { title: "Webhook", lead: "With one, the agent gets its intents without being connected." },
    current,
    secretsAbout(TOPIC),
    panel(
      { title: url ? "Replace it" : "Set one" },
      form(
        { submit, onSubmit },
        field("URL", address, "A public address. Its reply can be the result."),
      ),
    ),
  );
}
