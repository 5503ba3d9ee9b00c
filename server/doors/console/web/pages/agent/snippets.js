// Code that calls an agent, ready to paste.

import { DIRECTORY_URL } from "../../lib/root.js";
import { codeChoice } from "../../ui/code.js";
import { panel } from "../../ui/panels.js";

/** People run these, so an agent's own words get in only if no language gives them a meaning. */
const HARMLESS = /^\w[\w.:-]*$/;

const CALLER = "me@beam.directory";

/** @param {Agent} agent */
export function snippetPanel({ beamId, capabilities }) {
  const intent = capabilities.find((name) => HARMLESS.test(name)) ?? "greet";
  const url = DIRECTORY_URL;
  const snippets = {
    Python: `import asyncio
from beam_agent import Agent

async def main():
    async with Agent("${CALLER}", url="${url}") as me:
        to = "${beamId}"
        print(await me.call(to, "${intent}", {"text": "Hello"}))

asyncio.run(main())`,

    TypeScript: `import { Agent } from "beam-agent";

const me = await Agent.start("${CALLER}", { url: "${url}" });
const to = "${beamId}";
console.log(await me.call(to, "${intent}", { text: "Hello" }));
await me.close();`,

    "Command line": `export BEAM_URL=${url}
beam-directory send ${HARMLESS.test(beamId[0]) ? "" : "-- "}${beamId} ${intent} '{"text":"Hello"}'`,

    curl: `curl ${url}/intents/send -H "x-api-key: $MY_API_KEY" -d @- <<END
{"v": "1", "from": "$MY_BEAM_ID", "to": "${beamId}",
 "intent": "${intent}", "payload": {"text": "Hello"},
 "nonce": "$(openssl rand -hex 16)", "timestamp": "$(date -u +%FT%TZ)"}
END`,
  };
  return panel(
    { title: "Call it", lead: "As an agent of your own, which the SDKs register for you." },
    codeChoice(snippets),
  );
}
