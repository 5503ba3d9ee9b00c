// An agent in a process of its own, for the tests that signal it. `work` goes on until SIGUSR2.
import { once } from "node:events";
import { Agent } from "beam-agent";

const [id, name, concurrency = 64] = process.argv.slice(2);
const released = once(process, "SIGUSR2");
const agent = new Agent(id, { shared: true, lease: 5, concurrency: Number(concurrency) });

agent.on("work", async (task) => {
  await task.write(`${name} begins. `);
  await released;
  await task.write(`${name} ends.`);
});

await agent.start();
process.on("SIGUSR2", () => console.log("released"));
console.log("ready");
// Stands for whatever else keeps a real program running, such as a server.
setInterval(() => undefined, 60_000);
