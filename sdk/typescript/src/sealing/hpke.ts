// HPKE (RFC 9180) in base mode, with the one suite that Beam uses. Keys are base64 of 32 bytes.

import { AEAD_AES_256_GCM, CipherSuite, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "hpke";
import { fromBase64, toBase64 } from "../bytes.js";

export const SUITE_NAME = "X25519-HKDF-SHA256-AES-256-GCM";

export const suite = new CipherSuite(
  KEM_DHKEM_X25519_HKDF_SHA256,
  KDF_HKDF_SHA256,
  AEAD_AES_256_GCM,
);

/** What sealing adds to a plaintext: the encapsulated key and the tag. */
export const OVERHEAD_BYTES = suite.KEM.Nenc + suite.AEAD.Nt;

export function isKey(text: unknown): text is string {
  return typeof text === "string" && /^[A-Za-z0-9+/]{43}=$/.test(text);
}

/** The encapsulated key and then the ciphertext, in base64. */
export async function seal(
  publicKey: string,
  info: Uint8Array,
  plaintext: Uint8Array,
): Promise<string> {
  const key = await suite.DeserializePublicKey(fromBase64(publicKey));
  const { encapsulatedSecret, ciphertext } = await suite.Seal(key, plaintext, { info });
  const sealed = new Uint8Array(encapsulatedSecret.length + ciphertext.length);
  sealed.set(encapsulatedSecret);
  sealed.set(ciphertext, encapsulatedSecret.length);
  return toBase64(sealed);
}

/** An X25519 key that opens what was sealed to its `publicKey`. */
export class OpeningKey {
  readonly #pair: CryptoKeyPair;

  private constructor(
    pair: CryptoKeyPair,
    readonly publicKey: string,
  ) {
    this.#pair = pair;
  }

  static async generate(): Promise<OpeningKey> {
    const pair = await suite.GenerateKeyPair(true);
    return new OpeningKey(pair, toBase64(await suite.SerializePublicKey(pair.publicKey)));
  }

  static async import(secret: string): Promise<OpeningKey> {
    const privateKey = await suite.DeserializePrivateKey(fromBase64(secret), true);
    // Web Crypto gives the public half of a private key only in its JWK.
    const { x = "" } = await crypto.subtle.exportKey("jwk", privateKey);
    const bytes = fromBase64(x.replaceAll("-", "+").replaceAll("_", "/"));
    const publicKey = await suite.DeserializePublicKey(bytes);
    return new OpeningKey({ privateKey, publicKey }, toBase64(bytes));
  }

  async export(): Promise<string> {
    return toBase64(await suite.SerializePrivateKey(this.#pair.privateKey));
  }

  /** Throws unless `data` was sealed to this key, with this `info`. */
  async open(info: Uint8Array, data: string): Promise<Uint8Array> {
    const [sealed, split] = [fromBase64(data), suite.KEM.Nenc];
    return suite.Open(this.#pair, sealed.subarray(0, split), sealed.subarray(split), { info });
  }
}
