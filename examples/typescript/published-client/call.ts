// An agent that registers, finds one that can `greet`, and asks it to.
import { randomBytes } from "node:crypto";
import { BeamClient, BeamIdentity } from "beam-protocol-sdk";

const directoryUrl = process.env.BEAM_URL ?? "http://127.0.0.1:3100";

// An ID belongs to its first key for good, and this key is not kept.
const identity = BeamIdentity.generate({ agentName: `caller-${randomBytes(4).toString("hex")}` });
const client = new BeamClient({ identity: identity.export(), directoryUrl });
await client.register("TypeScript caller", []);

const greeter = (await client.directory.search({ capabilities: ["greet"] })).at(0);
if (!greeter) {
  throw new Error("no agent here can greet");
}
const result = await client.send(greeter.beamId, "greet", { name: "TypeScript" });
if (!result.success) {
  throw new Error(result.error);
}
console.log(result.payload?.greeting);
