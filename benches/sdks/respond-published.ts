// The published TypeScript client's responder: answers `repeat` with its payload.
import { readFileSync } from "node:fs";
import { BeamClient, type BeamIdentityData } from "beam-protocol-sdk";

const { BEAM_IDENTITY = "", BEAM_URL, BEAM_API_KEY } = process.env;
const identity = JSON.parse(readFileSync(BEAM_IDENTITY, "utf8")) as BeamIdentityData;
const client = new BeamClient({ identity, directoryUrl: `${BEAM_URL}/k/${BEAM_API_KEY}` });

client.on("repeat", ({ payload }, respond) => {
  respond({ success: true, payload });
});
await client.connect();
console.log("ready");
