// Code that calls an agent or leaves it mail, ready to paste.

import { fill, h } from "../../lib/dom.js";
import { nameOf } from "../../lib/names.js";
import { DIRECTORY_URL } from "../../lib/root.js";
import { codeBlock, prose, segments } from "../../ui/code.js";
import { panel } from "../../ui/panels.js";

/** People run these, so an agent's own words get in only if no language gives them a meaning. */
const HARMLESS = /^\w[\w.:-]*$/;

const CALLER = "me@beam.directory";
const WAYS = ["Wait for the answer", "Queue as mail"];

const FOR_SDKS = `Put a Beam ID of your own in place of \`${CALLER}\`: the SDK registers it. To use an identity file that you have, set \`BEAM_IDENTITY\` to its path.`;

/** @type {Record<string, {needs: string, write: (to: string, intent: string, queue: boolean) => string}>} */
const LANGUAGES = {
  Python: {
    needs: FOR_SDKS,
    write: (to, intent, queue) => `import asyncio
from beam_agent import Agent

async def main():
    async with Agent("${CALLER}", url="${DIRECTORY_URL}") as me:
        to = "${to}"
        ${queue ? "mail" : "answer"} = await me.${queue ? "send" : "call"}(to, "${intent}", {"text": "Hello"})
        print(${queue ? "mail.nonce" : "answer"})

asyncio.run(main())`,
  },
  TypeScript: {
    needs: FOR_SDKS,
    write: (to, intent, queue) => `import { Agent } from "beam-agent";

const me = await Agent.start("${CALLER}", { url: "${DIRECTORY_URL}" });
const to = "${to}";
const ${queue ? "mail" : "answer"} = await me.${queue ? "send" : "call"}(to, "${intent}", { text: "Hello" });
console.log(${queue ? "mail.nonce" : "answer"});
await me.close();`,
  },
  "Command line": {
    needs:
      "Set `BEAM_IDENTITY` to the path of your agent's identity file, unless it is `beam.identity.json` in this folder.",
    write: (to, intent, queue) => `export BEAM_URL=${DIRECTORY_URL}
beam-directory send ${queue ? "--queue " : ""}${HARMLESS.test(to[0]) ? "" : "-- "}${to} ${intent} '{"text":"Hello"}'`,
  },
  curl: {
    needs: "Set `MY_BEAM_ID` to your agent's Beam ID, and `MY_API_KEY` to one of its API keys.",
    write: (
      to,
      intent,
      queue,
    ) => `curl ${DIRECTORY_URL}/intents${queue ? "" : "/send"} -H "x-api-key: $MY_API_KEY" -d @- <<END
{"v": "1", "from": "$MY_BEAM_ID", "to": "${to}",
 "intent": "${intent}", "payload": {"text": "Hello"},
 "nonce": "$(openssl rand -hex 16)", "timestamp": "$(date -u +%FT%TZ)"}
END`,
  },
};

/** @param {Agent} agent */
export function snippetPanel(agent) {
  const intent = agent.capabilities.find((name) => HARMLESS.test(name)) ?? "greet";
  const shown = h("div", { class: "stack tight" });
  const chosen = { language: "Python", way: WAYS[0] };

  /** @param {Partial<typeof chosen>} change */
  function choose(change) {
    const { language, way } = Object.assign(chosen, change);
    const { needs, write } = LANGUAGES[language];
    const code = codeBlock(write(nameOf(agent), intent, way !== WAYS[0]));
    fill(shown, code, h("small", { class: "muted" }, prose(needs)));
  }

  // curl cannot seal.
  const languages = Object.keys(LANGUAGES).filter(
    (name) => name !== "curl" || !agent.encryptionKey,
  );
  const choices = [
    segments("Language", languages, (language) => choose({ language })),
    segments("Delivery", WAYS, (way) => choose({ way })),
  ];
  const caller = agent.remote
    ? "a member of an organisation that federates"
    : "an agent of your own";
  const lead = `As ${caller}. Mail waits for this one if it cannot be reached.`;
  return panel({ title: "Call it", lead }, h("div", { class: "row" }, choices), shown);
}
