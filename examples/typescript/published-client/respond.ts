// An agent that answers `greet` for as long as it runs.
import { readFileSync } from "node:fs";
import { BeamClient, type BeamIdentityData } from "beam-protocol-sdk";

const RECONNECT_MS = 2_000;

// Without the API key in this URL the socket is unproven, and is handed no intents.
const directoryUrl = process.env.BEAM_URL;
if (!directoryUrl?.includes("/k/")) {
  throw new Error("set BEAM_URL to the URL that `beam-directory key` prints");
}
const identityFile = process.env.BEAM_IDENTITY ?? "beam.identity.json";
const identity = JSON.parse(readFileSync(identityFile, "utf8")) as BeamIdentityData;
const client = new BeamClient({ identity, directoryUrl });

client.on("greet", (frame, respond) => {
  const name = String(frame.payload.name);
  respond({ success: true, payload: { greeting: `Hello from TypeScript, ${name}!` } });
});

await client.connect();
console.log(`Listening as ${client.beamId}`);

// The client never reconnects by itself, and `connect` does nothing while it is connected.
setInterval(() => {
  client.connect().catch(() => {
    console.error("Cannot connect; trying again");
  });
}, RECONNECT_MS);
