// Round trips a second that one process answers with each SDK, and with the published TypeScript
// client. They take turns on the directory in BEAM_URL. `run` installs them and calls this.
import { spawn, type ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Agent, generateIdentity, type IdentityData } from "beam-agent";
import { Sender } from "./sender.js";
import { summary } from "./summary.js";

/** Linux counts a process's time in hundredths of a second. */
const MICROSECONDS_PER_TICK = 10_000;

const { values: options } = parseArgs({
  options: {
    python: { type: "string" },
    runs: { type: "string", default: "9" },
    intents: { type: "string", default: "10000" },
    "in-flight": { type: "string", default: "64" },
  },
});
const [runs, intents, inFlight] = [options.runs, options.intents, options["in-flight"]].map(Number);
if (![runs, intents, inFlight].every((count) => Number.isInteger(count) && count > 0)) {
  throw new Error("--runs, --intents and --in-flight take whole numbers from 1");
}

interface Responder {
  id: string;
  process: ChildProcess;
}

interface Series {
  name: string;
  responder: Responder;
  way: "live" | "mail";
  rates: number[];
  /** The responder's processor time for one round trip, in microseconds. */
  costs: number[];
}

const folder = mkdtempSync(join(tmpdir(), "beam-sdk-benchmark-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

async function register(): Promise<{ url: string; identity: IdentityData; apiKey: string }> {
  const identity = await generateIdentity(`${randomUUID()}@bench.beam.directory`);
  const agent = await Agent.start(identity.beamId, { identity, visibility: "unlisted" });
  return { url: agent.url, identity, apiKey: (await agent.keys.createApiKey()).apiKey };
}

/** A responder gets its ID as its argument, answers `repeat`, and prints a line once it does. */
async function startResponder(...command: string[]): Promise<Responder> {
  const { url, identity, apiKey } = await register();
  const file = join(folder, identity.beamId);
  writeFileSync(file, JSON.stringify(identity));
  const child = spawn(command[0], [...command.slice(1), identity.beamId], {
    cwd: fileURLToPath(new URL(".", import.meta.url)),
    env: { ...process.env, BEAM_URL: url, BEAM_IDENTITY: file, BEAM_API_KEY: apiKey },
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.on("exit", () => child.kill());
  await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  if (child.exitCode !== null) throw new Error(`${command.join(" ")} has exited`);
  return { id: identity.beamId, process: child };
}

function processorTime({ process }: Responder): number {
  const stat = readFileSync(`/proc/${process.pid}/stat`, "utf8");
  const [user, system] = stat.slice(stat.lastIndexOf(")")).split(" ").slice(12, 14).map(Number);
  return (user + system) * MICROSECONDS_PER_TICK;
}

async function measure(sender: Sender, { responder, way }: Series): Promise<[number, number]> {
  const messages = sender.prepare(responder.id, intents, way === "mail");
  const [start, spent] = [performance.now(), processorTime(responder)];
  await sender.exchange(messages, inFlight);
  const seconds = (performance.now() - start) / 1000;
  return [intents / seconds, (processorTime(responder) - spent) / intents];
}

const node = [process.execPath, "--import", "tsx"];
const published = await startResponder(...node, "respond-published.ts");
const sdks = new Map([["TypeScript SDK", await startResponder(...node, "respond.ts")]]);
if (options.python) sdks.set("Python SDK", await startResponder(options.python, "respond.py"));

const series: Series[] = [
  { name: "published TypeScript client", responder: published, way: "live" as const },
  ...(["live", "mail"] as const).flatMap((way) =>
    Array.from(sdks, ([name, responder]) => ({ name, responder, way })),
  ),
].map((one) => ({ ...one, rates: [], costs: [] }));

const { url, identity, apiKey } = await register();
const sender = await Sender.connect(url, identity, apiKey);
for (const one of series) await measure(sender, one);
for (let run = 0; run < runs; run++) {
  console.error(`run ${run + 1} of ${runs}`);
  // Each run starts one further on, so that none always follows the same other.
  const first = run % series.length;
  for (const one of [...series.slice(first), ...series.slice(0, first)]) {
    const [rate, cost] = await measure(sender, one);
    one.rates.push(rate);
    one.costs.push(cost);
  }
}
sender.close();

console.log(`Medians and ranges of ${runs} runs of ${intents} intents, ${inFlight} in flight.\n`);
console.log(
  "| Responder | Way | Round trips a second | To the published client's | Its CPU each, µs |",
);
console.log("|---|---|---|---|---|");
for (const { name, way, rates, costs } of series) {
  const ratios = rates.map((rate, run) => rate / series[0].rates[run]);
  console.log(
    `| ${name} | ${way} | ${summary(rates)} | ${summary(ratios, 2)} | ${summary(costs)} |`,
  );
}
process.exit();
