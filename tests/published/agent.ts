// Does one thing with the published TypeScript client, and prints the outcome as JSON.
import { readFileSync } from "node:fs";
import { BeamClient, type BeamIdString, type BeamIdentityData } from "beam-protocol-sdk";

const directoryUrl = process.env.BEAM_URL ?? "";
const identity = JSON.parse(readFileSync("beam.identity.json", "utf8")) as BeamIdentityData;
const client = new BeamClient({ identity, directoryUrl });

const actions: Record<string, (...words: string[]) => Promise<unknown>> = {
  async join(capability) {
    await client.register("TypeScript", [capability]);
    await client.directory.heartbeat(client.beamId);
    const record = await client.directory.lookup(client.beamId);
    const found = await client.directory.search({ org: "acme", capabilities: [capability] });
    return {
      lookedUp: record?.beamId,
      trust: record?.trustScore,
      found: found.map((agent) => agent.beamId),
      missing: await client.directory.lookup("nobody@beam.directory"),
    };
  },

  // Over a socket without proof, where `talk` goes over HTTP.
  async send(to, payload) {
    await client.connect();
    const fields = JSON.parse(payload) as Record<string, unknown>;
    const result = await client.send(to as BeamIdString, "repeat", fields);
    client.disconnect();
    return result.success ? result.payload : result.error;
  },

  async talk(to, message) {
    return (await client.thread(to as BeamIdString).say(message)).message;
  },

  async respond() {
    client.on("repeat", (frame, respond) => {
      respond({ success: true, payload: { from: frame.from, got: frame.payload } });
    });
    await client.connect();
    if (!directoryUrl.includes("/k/")) {
      await client.send("echo@beam.directory", "prove");
    }
    return "ready";
  },
};

const [action, ...words] = process.argv.slice(2);
console.log(JSON.stringify(await actions[action](...words)));
