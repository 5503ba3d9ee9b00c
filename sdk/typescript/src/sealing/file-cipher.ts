// Files are sealed in chunks with AES-256-GCM, by the STREAM construction as age uses it.

import { fromBase64, toBase64, type Bytes } from "../bytes.js";

const CHUNK_BYTES = 65_536;
const TAG_BYTES = 16;

export function newFileKey(): string {
  return toBase64(crypto.getRandomValues(new Uint8Array(32)));
}

export function sealedFileSize(size: number): number {
  return size + TAG_BYTES * Math.max(1, Math.ceil(size / CHUNK_BYTES));
}

export function sealFile(key: string, plaintext: Bytes): Promise<Blob> {
  return byChunks("encrypt", key, plaintext, CHUNK_BYTES);
}

/** Throws if a chunk is altered, missing or out of place. */
export function openFile(key: string, sealed: Bytes): Promise<Blob> {
  return byChunks("decrypt", key, sealed, CHUNK_BYTES + TAG_BYTES);
}

async function byChunks(
  operation: "encrypt" | "decrypt",
  secret: string,
  input: Bytes,
  chunkBytes: number,
): Promise<Blob> {
  const name = "AES-GCM";
  const key = await crypto.subtle.importKey("raw", fromBase64(secret), name, false, [operation]);
  const count = Math.max(1, Math.ceil(input.length / chunkBytes));
  const output = [];
  for (let index = 0; index < count; index++) {
    const chunk = input.subarray(index * chunkBytes, (index + 1) * chunkBytes);
    const iv = nonceOf(index, index === count - 1);
    output.push(await crypto.subtle[operation]({ name, iv }, key, chunk));
  }
  return new Blob(output);
}

/** Eleven bytes of a big-endian counter, and one that marks the last chunk. */
function nonceOf(index: number, isLast: boolean): DataView<ArrayBuffer> {
  const nonce = new DataView(new ArrayBuffer(12));
  nonce.setUint32(7, index);
  nonce.setUint8(11, Number(isLast));
  return nonce;
}
