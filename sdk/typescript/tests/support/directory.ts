import { randomBytes, randomUUID } from "node:crypto";
import { join } from "node:path";
import { after } from "node:test";
import { Agent, generateIdentity, type AgentOptions, type Handler } from "beam-agent";
import pg from "pg";
import { Dns } from "./dns.js";
import { newFolder, Program, provided } from "./program.js";

export const OPERATOR_TOKEN = "operator-token-of-the-tests";

/** What the SDK has logged. */
export class Log {
  text = "";
  warn = (message: string) => void (this.text += `${message}\n`);
  error = (message: string, error?: unknown) => this.warn(`${message} ${(error as Error)?.stack}`);
}

export const newId = (name = "agent") => `${name}-${randomUUID().slice(0, 8)}@acme.beam.directory`;

/** The options of an agent that can be started again, with its keys and pins. */
export const atHome = (id = newId()) => ({ id, identity: join(newFolder(), "agent.json") });

/** The real binary on a database of its own. It ends with the file's tests, and its agents too. */
export class Directory {
  url = "";
  readonly dns = new Dns();
  // Named as the Rust tests name theirs, so that those sweep it away if it is ever left behind.
  readonly #database = `beam_test_${Math.floor(Date.now() / 1000)}_${randomBytes(16).toString("hex")}`;
  readonly #agents: Agent[] = [];
  #settings: Record<string, string> = {};
  #process?: Program;

  static async start(settings: Record<string, string> = {}) {
    const directory = new Directory();
    await administer(`CREATE DATABASE ${directory.#database} TEMPLATE template0 ENCODING 'UTF8'`);
    after(() => directory.#remove());

    const database = new URL(provided("TEST_DATABASE_URL"));
    database.pathname = directory.#database;
    directory.#settings = {
      DATABASE_URL: database.href,
      BEAM_ADMIN_TOKEN: OPERATOR_TOKEN,
      BEAM_DATABASE_CONNECTIONS: "4",
      BEAM_DNS_SERVER: await directory.dns.listen(),
      BEAM_LISTEN: "127.0.0.1:0",
      BEAM_LOG_FORMAT: "json",
      ...settings,
    };
    await directory.serve();
    return directory;
  }

  /** Starts the process, after `kill` on the port that it had. */
  async serve() {
    this.#process = new Program([provided("BEAM_TEST_BINARY"), "serve"], { env: this.#settings });
    const [line] = await this.#process.prints(/^.*"listening".*\n/m);
    this.#settings.BEAM_LISTEN = JSON.parse(line).address;
    this.url = `http://${this.#settings.BEAM_LISTEN}`;
  }

  async kill() {
    await this.#process?.kill();
  }

  /** An agent that has not started, with a new ID and identity unless it is given them. */
  async prepare({ id = newId(), ...options }: AgentOptions & { id?: string } = {}) {
    const identity = await generateIdentity(id);
    const defaults = { url: this.url, identity, logger: new Log(), shutdownGrace: 0 };
    const agent = new Agent(id, { ...defaults, handleSignals: false, ...options });
    this.#agents.push(agent);
    return agent;
  }

  /** The same, started. */
  async agent(handlers: Record<string, Handler> = {}, options?: AgentOptions & { id?: string }) {
    const agent = await this.prepare(options);
    for (const [intent, handler] of Object.entries(handlers)) agent.on(intent, handler);
    return agent.start();
  }

  asOperator(path: string, body?: object) {
    return this.request(OPERATOR_TOKEN, body ? "POST" : "GET", `/admin${path}`, body);
  }

  async request(token: string, method: string, path: string, body?: object) {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.status === 204 ? undefined : response.json();
  }

  async #remove() {
    await Promise.all(this.#agents.map((agent) => agent.close()));
    await Program.killAll();
    await administer(`DROP DATABASE ${this.#database} WITH (FORCE)`);
  }
}

async function administer(statement: string) {
  const client = new pg.Client(provided("TEST_DATABASE_URL"));
  await client.connect();
  await client.query(statement).finally(() => client.end());
}
