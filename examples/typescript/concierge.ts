// Finds an agent by need, and prints its answer as it comes. Start ../python/research.py first.
import { Agent } from "beam-agent";

const question = process.argv[2] ?? "Who sells cargo bikes in Hamburg?";

const me = await Agent.start("concierge@harbor.beam.directory");
const [best] = await me.find("someone to research a market");
const call = await me.send(best.beamId, "research", { question }, { files: [], timeout: 600 });
for await (const event of call) process.stdout.write(event.text ?? "");
console.log(await call.result());
await me.close();
