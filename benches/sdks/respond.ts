// The TypeScript SDK's responder: answers `repeat` with its payload, as the ID in its argument.
import { Agent } from "beam-agent";

await new Agent(process.argv[2]).on("repeat", (task) => task.payload).start();
console.log("ready");
