import assert from "node:assert/strict";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { eventually } from "./wait.js";

const scratch = mkdtempSync(join(tmpdir(), "beam-agent-test-"));
const children = new Set<ChildProcess>();

process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
});

// The test runner ends a file that hangs with SIGTERM, for which Node has no `exit` event.
process.on("SIGTERM", () => process.exit(1));

// The developer's own settings must reach neither the SDK nor the programs under test.
for (const name of Object.keys(process.env)) {
  if (
    /^(BEAM_(?!TEST_)|DATABASE_URL$|NATS_URL$|NODE_TEST_|npm_config_(local_|global_)?prefix$)/.test(
      name,
    )
  ) {
    Reflect.deleteProperty(process.env, name);
  }
}

/** A new empty folder outside the checkout. */
export const newFolder = () => mkdtempSync(join(scratch, "folder-"));

export const inRepository = (path: string) =>
  fileURLToPath(new URL(`../../../../${path}`, import.meta.url));

export function provided(variable: string) {
  const value = process.env[variable];
  assert.ok(value, `${variable} is not set: run scripts/test, which provides it`);
  return value;
}

export interface Setting {
  cwd?: string;
  env?: Record<string, string>;
}

/** A child process that does not outlive the tests. */
export class Program {
  stdout = "";
  stderr = "";
  readonly exited: Promise<number | string>;
  readonly #child: ChildProcess;

  constructor(command: string[], { cwd = newFolder(), env }: Setting = {}) {
    this.#child = spawn(command[0], command.slice(1), { cwd, env: { ...process.env, ...env } });
    children.add(this.#child);
    this.#child.stdout?.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.#child.stderr?.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.exited = once(this.#child, "close").then(([code, signal]) => {
      children.delete(this.#child);
      return code ?? signal;
    });
  }

  /** Runs a script in `tests/programs`. */
  static node(script: string, words: string[], setting?: Setting) {
    const path = inRepository(`sdk/typescript/tests/programs/${script}`);
    return new Program([process.execPath, path, ...words], setting);
  }

  async prints(pattern: RegExp) {
    return eventually(`a program prints ${pattern}`, () => {
      const match = pattern.exec(this.stdout + this.stderr);
      assert.ok(match || children.has(this.#child), `it has exited: ${this.stdout}${this.stderr}`);
      return match;
    });
  }

  /** What it has printed, once it has exited with 0. */
  async output() {
    assert.equal(await this.exited, 0, this.stdout + this.stderr);
    return this.stdout;
  }

  signal(signal: NodeJS.Signals) {
    this.#child.kill(signal);
  }

  async kill() {
    this.signal("SIGKILL");
    await this.exited;
  }

  static async killAll() {
    await Promise.all(
      Array.from(children, (child) => child.kill("SIGKILL") && once(child, "exit")),
    );
  }
}
