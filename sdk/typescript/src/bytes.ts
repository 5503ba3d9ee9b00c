const encoder = new TextEncoder();

/** Well under the number of arguments that a call may have. */
const ARGUMENTS_PER_CALL = 8192;

export type Bytes = Uint8Array<ArrayBuffer>;

export function utf8(text: string): Bytes {
  return encoder.encode(text);
}

export function toBase64(buffer: ArrayBuffer | Uint8Array): string {
  const bytes = buffer instanceof Uint8Array ? buffer : new Uint8Array(buffer);
  let binary = "";
  for (let at = 0; at < bytes.length; at += ARGUMENTS_PER_CALL) {
    const codes = bytes.subarray(at, at + ARGUMENTS_PER_CALL);
    binary += Reflect.apply(String.fromCharCode, undefined, codes) as string;
  }
  return btoa(binary);
}

export function fromBase64(text: string): Bytes {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** The SHA-256 hash, in hexadecimal. */
export async function sha256(bytes: Bytes): Promise<string> {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
