// The official MCP client for TypeScript, with its default time-outs. It takes the orders that
// puppet.py does, and keeps its connection from one to the next.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(`${process.env.BEAM_TEST_NODE_MODULES}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const say = (value) => console.log(JSON.stringify(value));

/** Called once the directory has taken a notification of a cancel. */
let onCanceled = () => {};

async function fetchAndNote(url, request) {
  const response = await fetch(url, request);
  if (String(request.body).includes("notifications/cancelled")) onCanceled();
  return response;
}

async function connect({ url, headers }) {
  const client = new Client({ name: "puppet", version: "1" });
  const options = { requestInit: { headers }, fetch: fetchAndNote };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), options));
  // The library checks results against the output schemas of the tools that it has listed.
  await client.listTools();
  return client;
}

/** Starts the call, and cancels it at the next line. */
async function callAndCancel(client, call) {
  const controller = new AbortController();
  const calling = client.callTool(call, undefined, { signal: controller.signal });
  say({});
  await lines.next();
  const canceled = new Promise((resolve) => (onCanceled = resolve));
  controller.abort();
  await Promise.allSettled([calling, canceled]);
  return {};
}

async function obey(client, order) {
  const call = { name: order.tool, arguments: order.arguments };
  if (order.cancel) return callAndCancel(client, call);
  return client.callTool(call, undefined, order.progress ? { onprogress: say } : {});
}

let client;
for (let line = await lines.next(); !line.done; line = await lines.next()) {
  const order = JSON.parse(line.value);
  if (order === null) continue;
  client ??= await connect(order);
  say(await obey(client, order));
}
