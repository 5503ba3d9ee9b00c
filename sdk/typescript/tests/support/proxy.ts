import { once } from "node:events";
import { createServer, request, type IncomingMessage, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, text } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { WebSocket, WebSocketServer } from "ws";
import { gate } from "./wait.js";

/** An HTTP server on loopback that ends with the test. */
export async function serve(test: TestContext, listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** A webhook's URL, and the first request that is posted there. */
export async function webhook(test: TestContext) {
  const posted = gate<Request>();
  const { url } = await serve(test, async (incoming, outgoing) => {
    const headers = incoming.headers as Record<string, string>;
    posted.open(new Request(url, { method: "POST", headers, body: await text(incoming) }));
    outgoing.writeHead(202).end();
  });
  return { url, posted: posted.opened };
}

/** Stands between an agent and its directory, and records, loses or changes what passes. */
export class Proxy {
  url = "";
  readonly requests: { line: string; token?: string; traceparent?: unknown; body: string }[] = [];
  /** What the agent has sent on its sockets, and what the directory has. */
  readonly sent: string[] = [];
  readonly received: string[] = [];

  /** Changes the body of the reply to a request. `undefined` cuts the connection instead. */
  editReply?: { line: RegExp; edit: (body: string, bytes: Buffer) => string | Buffer | undefined };
  /** Whether a message on the socket, in either direction, is lost along with the socket. */
  cutsAt?: (message: string) => boolean;
  /** Whether a message on the socket, in either direction, is lost while the socket stays. */
  drops?: (message: string) => boolean;

  #socket?: WebSocket;

  static async start(test: TestContext, target: string) {
    const proxy = new Proxy();
    const { server, url } = await serve(test, async (incoming, outgoing) => {
      const body = await buffer(incoming);
      const line = proxy.#record(incoming, String(body));
      const { method, headers } = incoming;
      const forwarded = request(target + incoming.url, { method, headers }, async (reply) => {
        const { editReply } = proxy;
        if (!editReply?.line.test(line)) {
          return reply.pipe(outgoing.writeHead(Number(reply.statusCode), reply.headers));
        }
        const bytes = await buffer(reply);
        const edited = editReply.edit(String(bytes), bytes);
        if (edited === undefined) outgoing.destroy();
        else outgoing.writeHead(Number(reply.statusCode)).end(edited);
      });
      forwarded.on("error", () => outgoing.destroy()).end(body);
    });
    new WebSocketServer({ server }).on("connection", (agent, incoming) => {
      proxy.#record(incoming, "");
      proxy.#socket = agent;
      const directory = new WebSocket(target.replace("http", "ws") + incoming.url);
      proxy.#relay(agent, directory, proxy.sent);
      proxy.#relay(directory, agent, proxy.received);
      test.after(() => agent.terminate());
    });
    proxy.url = url;
    return proxy;
  }

  /** Sends the agent a message as if from the directory. */
  inject(message: string) {
    this.#socket?.send(message);
  }

  #record({ method, url, headers }: IncomingMessage, body: string) {
    const line = `${method} ${url}`;
    const token = headers.authorization?.replace("Bearer ", "");
    this.requests.push({ line, token, traceparent: headers.traceparent, body });
    return line;
  }

  #relay(from: WebSocket, to: WebSocket, record: string[]) {
    let isCut = false;
    from.on("message", (data) => {
      record.push(String(data));
      isCut ||= this.cutsAt?.(String(data)) ?? false;
      if (isCut) from.terminate();
      else if (!this.drops?.(String(data))) to.send(String(data));
    });
    from.on("error", () => to.terminate()).on("close", () => to.close());
  }
}

/** A test for `cutsAt` that holds only the first time that a message matches. */
export function firstOf(pattern: RegExp) {
  let hasMatched = false;
  return (message: string) => !hasMatched && (hasMatched = pattern.test(message));
}
