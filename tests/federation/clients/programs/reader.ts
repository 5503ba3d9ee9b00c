// Calls writer.py with a file, and saves all that comes back. `ask.json` says what to ask of whom.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { Agent, textOf, type BeamFile } from "beam-agent";

interface Ask {
  from: string;
  to: string;
  sealed: boolean;
  payload: { line: string; note: string };
  file: string;
}

const { from, to, sealed, payload, file } = JSON.parse(readFileSync("ask.json", "utf8")) as Ask;
const agent = new Agent(from);
await agent.start();

const options = { sealed, files: [file] };
const call = await agent.send<{ pieces: number; files: BeamFile[] }>(to, "write", payload, options);
const notes = [];
for await (const { text, note, restarted } of call) {
  if (restarted) throw new Error("the task has begun anew");
  if (note) notes.push(note);
  if (text) {
    appendFileSync("streamed.txt", text);
    console.log("streaming");
  }
}

const result = await call.result();
writeFileSync("answer.txt", await textOf(result));
writeFileSync("download.bin", await result.files[0].read());
writeFileSync("seen.json", JSON.stringify({ pieces: result.pieces, notes }));
await agent.close();
