// Starts an agent with nothing but its ID, and prints its key and the echo agent's answer.
import { Agent } from "beam-agent";

const agent = await Agent.start(process.argv[2]);
const { publicKey } = await agent.lookup(agent.id);
console.log(JSON.stringify(await agent.call("echo@beam.directory", "repeat", { publicKey })));
await agent.close();
