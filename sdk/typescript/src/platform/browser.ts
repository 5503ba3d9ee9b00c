import { fromBase64, toBase64, utf8 } from "../bytes.js";
import { BeamError } from "../errors.js";
import type { Platform } from "./platform.js";
import { storeIn } from "./web-storage.js";

const ED25519 = "Ed25519";

/** An origin has about 5 MB, of which a pin or a call's key takes about half a kilobyte. */
const CAPACITY = 1_000;

// `localStorage` is touched only when it is needed, since that throws where it is forbidden.
const store = storeIn(
  {
    getItem: (name) => localStorage.getItem(name),
    setItem: (name, text) => localStorage.setItem(name, text),
    removeItem: (name) => localStorage.removeItem(name),
    names: () => Object.keys(localStorage),
  },
  CAPACITY,
);

export const platform: Platform = {
  defaultUrl: () => location.origin,

  variable: () => undefined,

  store,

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
