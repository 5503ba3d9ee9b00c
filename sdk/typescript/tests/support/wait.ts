import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { BeamError } from "beam-agent";

/** Only a failing test waits this long. */
const PATIENCE_MS = 90_000;

export async function eventually<T>(what: string, probe: () => T | Promise<T>) {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(25)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`it never came to pass that ${what}`);
}

/** A promise that the test resolves, to hold a handler at one point or to hear from it. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  const opened = new Promise<T>((resolve) => (open = resolve));
  return { open, opened };
}

/** Resolves with the reason once `signal` aborts. */
export async function aborted(signal: AbortSignal) {
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  return signal.reason as BeamError;
}

export async function collect<T>(items: AsyncIterable<T>) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Asserts that `work` fails with this code, and with a message that has all of `phrases`. */
export async function fails(work: () => unknown, code: string, ...phrases: string[]) {
  let error: unknown;
  await assert.rejects(
    async () => work(),
    (thrown) => Boolean((error = thrown)),
  );
  assert.ok(error instanceof BeamError, error as Error);
  assert.equal(error.code, code, `${error.code}: ${error.message}`);
  for (const phrase of phrases) assert.ok(error.message.includes(phrase), error.message);
  return error;
}
