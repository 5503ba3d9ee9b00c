// Code that calls an agent, ready to paste.

import { codeChoice } from "../../ui/code.js";
import { panel } from "../../ui/panels.js";

/** People run these, so an agent's own words get in only if no language gives them a meaning. */
const HARMLESS = /^\w[\w.:-]*$/;

/** @param {Agent} agent */
export function snippetPanel({ beamId, capabilities }) {
  const intent = capabilities.find((name) => HARMLESS.test(name)) ?? "greet";
  const url = location.origin;
  const snippets = {
    "Command line": `export BEAM_URL=${url}
beam-directory send ${HARMLESS.test(beamId[0]) ? "" : "-- "}${beamId} ${intent} '{"text":"Hello"}'`,

    TypeScript: `import { BeamClient } from "beam-protocol-sdk";

const client = new BeamClient({ identity, directoryUrl: "${url}" });
const result = await client.send("${beamId}", "${intent}", { text: "Hello" });`,

    Python: `from beam_directory import BeamClient

client = BeamClient(identity, "${url}")
result = await client.send("${beamId}", "${intent}", {"text": "Hello"})`,

    curl: `curl ${url}/intents/send -H "x-api-key: $MY_API_KEY" -d @- <<END
{"v": "1", "from": "$MY_BEAM_ID", "to": "${beamId}",
 "intent": "${intent}", "payload": {"text": "Hello"},
 "nonce": "$(openssl rand -hex 16)", "timestamp": "$(date -u +%FT%TZ)"}
END`,
  };
  return panel(
    { title: "Call it", lead: "From any agent that is registered here." },
    codeChoice(snippets),
  );
}
