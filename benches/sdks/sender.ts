// The load: signed intents over one socket. They are signed before the clock starts, so that the
// sender takes little of the machine from the responder.
import { createPrivateKey, randomUUID, sign, type KeyObject } from "node:crypto";
import { once } from "node:events";
import type { IdentityData } from "beam-agent";
import { WebSocket } from "ws";

const TEXT = "x".repeat(200);
const SILENCE_LIMIT_MS = 30_000;

interface Reply {
  type: string;
  frame?: { nonce: string; success: boolean; payload?: { text?: string } };
}

export class Sender {
  private constructor(
    private readonly id: string,
    private readonly key: KeyObject,
    private readonly socket: WebSocket,
  ) {}

  static async connect(url: string, identity: IdentityData, apiKey: string): Promise<Sender> {
    const address = `${url.replace("http", "ws")}/ws?beamId=${identity.beamId}`;
    const socket = new WebSocket(address, { headers: { "x-api-key": apiKey } });
    await once(socket, "message");
    const der = Buffer.from(identity.privateKeyBase64, "base64");
    const key = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
    return new Sender(identity.beamId, key, socket);
  }

  /** Messages for `exchange`, by nonce. */
  prepare(to: string, count: number, queue: boolean): Map<string, string> {
    const messages = new Map<string, string>();
    while (messages.size < count) {
      const [timestamp, nonce] = [new Date().toISOString(), randomUUID()];
      const payload = { text: TEXT };
      const fields = { from: this.id, to, intent: "repeat", payload, timestamp, nonce };
      const signed = Buffer.from(JSON.stringify({ type: "intent", ...fields }));
      const frame = {
        v: "1",
        ...fields,
        signature: sign(null, signed, this.key).toString("base64"),
      };
      messages.set(nonce, JSON.stringify({ type: "intent", frame, queue }));
    }
    return messages;
  }

  /** Keeps `inFlight` of the messages unanswered until all have their payload back. */
  exchange(messages: Map<string, string>, inFlight: number): Promise<void> {
    const unsent = [...messages.values()].values();
    const sendNext = (): void => {
      const { value } = unsent.next();
      if (value) this.socket.send(value);
    };
    let watchdog: NodeJS.Timeout;
    return new Promise<void>((resolve, reject) => {
      watchdog = setTimeout(() => reject(new Error("the results have stopped")), SILENCE_LIMIT_MS);
      this.socket.on("message", (data) => {
        const { type, frame } = JSON.parse(String(data)) as Reply;
        if (type === "queued") return;
        if (!frame?.success || frame.payload?.text !== TEXT || !messages.delete(frame.nonce)) {
          return reject(new Error(`an intent was not repeated: ${String(data)}`));
        }
        watchdog.refresh();
        if (messages.size === 0) resolve();
        sendNext();
      });
      for (let sent = 0; sent < inFlight; sent++) sendNext();
    }).finally(() => {
      clearTimeout(watchdog);
      this.socket.removeAllListeners("message");
    });
  }

  close(): void {
    this.socket.close();
  }
}
