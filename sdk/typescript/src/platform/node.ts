import * as crypto from "node:crypto";
import { openAsBlob } from "node:fs";
import * as fs from "node:fs/promises";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { WebSocket } from "ws";
import { Recent } from "../recent.js";
import { fileStore } from "./file-store.js";
import type { Platform } from "./platform.js";

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

/** Reading a key takes about as long as checking a signature with it. */
const publicKeys = new Recent<crypto.KeyObject>(1024);

const stops = new Set<() => Promise<void>>();

/** A listener keeps Node from exiting, so this one exits, unless the program listens too. */
function terminate(signal: NodeJS.Signals): void {
  // A second signal ends the process at once.
  stopListening();
  const programListens = process.listenerCount(signal) > 0;
  void Promise.allSettled(Array.from(stops, (stop) => stop())).then(() => {
    // Not at once, so that code which awaits the agents' end has its turn.
    if (!programListens) setImmediate(() => process.exit());
  });
}

function stopListening(): void {
  for (const signal of SIGNALS) process.off(signal, terminate);
}

// Web Crypto is here too, but takes a trip through the thread pool for each signature.
export const platform: Platform = {
  defaultUrl: () => "http://127.0.0.1:3100",

  // `docker run --env-file` leaves the quotes on a value.
  variable: (name) => process.env[name]?.trim().replace(/^(["'])(.*)\1$/, "$2") || undefined,

  store: fileStore,

  async openFile(location) {
    const path = location instanceof URL ? fileURLToPath(location) : location;
    if (!(await fs.stat(path)).isFile()) throw new Error("it is not a regular file");
    await fs.access(path, fs.constants.R_OK);
    return { name: basename(path), content: await openAsBlob(path) };
  },

  openSocket: (url) => new WebSocket(url, { perMessageDeflate: false }),

  async generateKeys() {
    const { publicKey, privateKey } = crypto.generateKeyPairSync("ed25519", {
      publicKeyEncoding: { type: "spki", format: "der" },
      privateKeyEncoding: { type: "pkcs8", format: "der" },
    });
    return {
      publicKeyBase64: publicKey.toString("base64"),
      privateKeyBase64: privateKey.toString("base64"),
    };
  },

  async signer(privateKey) {
    const der = Buffer.from(privateKey, "base64");
    const key = crypto.createPrivateKey({ key: der, format: "der", type: "pkcs8" });
    return async (text) => crypto.sign(null, Buffer.from(text), key).toString("base64");
  },

  async verify(text, signature, publicKey) {
    try {
      let key = publicKeys.get(publicKey);
      if (!key) {
        const der = Buffer.from(publicKey, "base64");
        key = crypto.createPublicKey({ key: der, format: "der", type: "spki" });
        if (key.asymmetricKeyType !== "ed25519") return false;
        publicKeys.set(publicKey, key);
      }
      return crypto.verify(null, Buffer.from(text), key, Buffer.from(signature, "base64"));
    } catch {
      return false;
    }
  },

  onTermination(stop) {
    // First in line, so that it still sees a listener that the program added with `once`.
    if (stops.size === 0) for (const signal of SIGNALS) process.prependListener(signal, terminate);
    stops.add(stop);
    return () => {
      stops.delete(stop);
      if (stops.size === 0) stopListening();
    };
  },
};
