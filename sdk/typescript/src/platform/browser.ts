import { fromBase64, toBase64, utf8 } from "../bytes.js";
import { BeamError } from "../errors.js";
import type { Platform, Store } from "./platform.js";

const ED25519 = "Ed25519";

const identities: Store = {
  read: async (name) => localStorage.getItem(name) ?? undefined,

  async create(name, text) {
    if (localStorage.getItem(name) === null) localStorage.setItem(name, text);
  },

  async move(from, to) {
    const text = localStorage.getItem(from);
    if (text === null) throw new Error(`local storage has no ${from}`);
    localStorage.setItem(to, text);
    localStorage.removeItem(from);
  },
};

export const platform: Platform = {
  defaultUrl: () => location.origin,

  variable: () => undefined,

  identities,

  openFile: () => Promise.reject(new Error("a page has no paths")),

  openSocket: (url) => new WebSocket(url),

  async generateKeys() {
    if (!isSecureContext) {
      const cure = "serve it over https, or from localhost";
      throw new BeamError("INVALID_URL", `a page at ${location.origin} cannot make keys: ${cure}`);
    }
    const pair = await crypto.subtle.generateKey(ED25519, true, ["sign", "verify"]);
    return {
      publicKeyBase64: toBase64(await crypto.subtle.exportKey("spki", pair.publicKey)),
      privateKeyBase64: toBase64(await crypto.subtle.exportKey("pkcs8", pair.privateKey)),
    };
  },

  async signer(privateKey) {
    const der = fromBase64(privateKey);
    const key = await crypto.subtle.importKey("pkcs8", der, ED25519, false, ["sign"]);
    return async (text) => toBase64(await crypto.subtle.sign(ED25519, key, utf8(text)));
  },

  async verify(text, signature, publicKey) {
    try {
      const der = fromBase64(publicKey);
      const key = await crypto.subtle.importKey("spki", der, ED25519, false, ["verify"]);
      return await crypto.subtle.verify(ED25519, key, fromBase64(signature), utf8(text));
    } catch {
      return false;
    }
  },

  onTermination: () => () => undefined,
};
