import { platform } from "#platform";
import { lookup as mediaTypeOf } from "mrmime";
import type { Account } from "./account/account.js";
import { sha256, type Bytes } from "./bytes.js";
import type { Http } from "./directory/http.js";
import type { FileRecord } from "./directory/records.js";
import { BeamError, messageOf } from "./errors.js";
import type { Json } from "./protocol/json.js";
import { retry } from "./retry.js";
import { newFileKey, openFile, sealedFileSize, sealFile } from "./sealing/file-cipher.js";

/** For how long a transfer is tried again while the directory is away. */
const PATIENCE_MS = 60_000;

/** A file is sealed in memory, since Web Crypto hashes only what it is given whole. */
const MAX_SEALED_BYTES = 1024 ** 3;

const UNTYPED = "application/octet-stream";

/** What can be sent as a file: a path, bytes, or a file that is at the directory already. */
export type FileSource = string | URL | Blob | Uint8Array | BeamFile;

export interface UploadOptions {
  /** By default that of the path or the `File`. */
  name?: string;
  /** By default the `Blob`'s type, else what the name suggests. */
  mediaType?: string;
  /** For how many seconds to keep it, if less than mail is kept. */
  expiresIn?: number;
  /** Encrypts it, its name and its type, for a sealed call or result. So does a sealed agent. */
  sealed?: boolean;
  signal?: AbortSignal;
}

/** A file at the directory. It can be read, and passed on in a payload or a result. */
export class BeamFile {
  /** What its uploader calls it. Never use it as a path. */
  readonly name: string;
  /** What its uploader says it is, such as `application/pdf`. */
  readonly mediaType: string;
  /** In bytes. */
  readonly size: number;
  readonly sha256: string;
  /** Whether the directory has it only encrypted. */
  readonly sealed: boolean;

  // Private, so that logging the file does not show its key, or the secret in its URL.
  readonly #record: FileRecord;
  readonly #account: Account;

  /** @internal */
  constructor(account: Account, record: FileRecord) {
    this.name = record.name;
    this.mediaType = record.mediaType;
    this.size = record.size;
    this.sha256 = record.sha256;
    this.sealed = typeof record.sealedKey === "string";
    this.#record = record;
    this.#account = account;
  }

  /** Downloads it, opens it if it is sealed, and checks its size and hash. */
  async read({ signal }: { signal?: AbortSignal } = {}): Promise<Uint8Array<ArrayBuffer>> {
    const { http } = this.#account.directory;
    const patience = { until: Date.now() + PATIENCE_MS, signal };
    const stored = await retry(() => this.#download(http, signal), patience);
    const bytes = this.sealed ? await this.#unseal(stored) : stored;
    const hash = await sha256(bytes);
    if (bytes.length !== this.size || hash !== this.sha256.toLowerCase()) throw this.#altered();
    return bytes;
  }

  /** The same, as UTF-8 text. */
  async text(options?: { signal?: AbortSignal }): Promise<string> {
    return new TextDecoder().decode(await this.read(options));
  }

  /** Removes it before its time. Only its uploader can. */
  async delete(): Promise<void> {
    await this.#account.text({ method: "DELETE", path: this.#location().path });
  }

  toJSON(): FileRecord {
    return this.#record;
  }

  async #download(http: Http, signal?: AbortSignal): Promise<Bytes> {
    const { path, query } = this.#location();
    const storedSize = this.sealed ? sealedFileSize(this.size) : this.size;
    const pieces = [];
    let size = 0;
    for await (const piece of http.stream({ path: path + query, signal })) {
      size += piece.length;
      if (size > storedSize) throw this.#altered();
      pieces.push(piece);
    }
    return bytesOf(new Blob(pieces));
  }

  async #unseal(stored: Bytes): Promise<Bytes> {
    return openFile(String(this.#record.sealedKey), stored).then(bytesOf, () => {
      throw this.#altered();
    });
  }

  /** A sender chooses the URL, so only its end is used, and only at the agent's own directory. */
  #location(): { path: string; query: string } {
    const end = /^[^?#]*(\/files\/[\w-]+)(\?[^#]*)?$/.exec(this.#record.url);
    if (end?.[1]) return { path: end[1], query: end[2] ?? "" };
    throw new BeamError(
      "INVALID_FILE",
      `${JSON.stringify(this.name)} is not at the directory: ask its sender to upload it there`,
    );
  }

  #altered(): BeamError {
    return new BeamError(
      "UNVERIFIED",
      `${JSON.stringify(this.name)} does not have the size and hash that its sender gave: ` +
        "ask for it again",
    );
  }
}

export async function upload(
  account: Account,
  source: FileSource,
  options: UploadOptions = {},
): Promise<BeamFile> {
  if (source instanceof BeamFile) return source;
  const { content, ...file } = await open(source);
  const name = options.name ?? file.name;
  const mediaType = options.mediaType || content.type || mediaTypeOf(name) || UNTYPED;
  const store = options.sealed ? postSealed : post;
  return new BeamFile(account, await store(account, content, { ...options, name, mediaType }));
}

type Described = UploadOptions & { name: string; mediaType: string };

function post(account: Account, content: Blob, options: Described): Promise<FileRecord> {
  const { name, mediaType, expiresIn, signal } = options;
  const request = {
    method: "POST",
    path: "/files",
    query: { name, expiresIn },
    headers: { "content-type": mediaType },
    body: content,
    timeoutMs: Infinity,
    signal,
  } as const;
  return retry(() => account.json(request), { until: Date.now() + PATIENCE_MS, signal });
}

async function postSealed(
  account: Account,
  content: Blob,
  options: Described,
): Promise<FileRecord> {
  const { name, mediaType } = options;
  if (content.size > MAX_SEALED_BYTES) {
    throw new BeamError("TOO_LARGE", `a sealed file may have 1 GiB: split ${JSON.stringify(name)}`);
  }
  const [bytes, sealedKey] = [await bytesOf(content), newFileKey()];
  const sealed = await sealFile(sealedKey, bytes);
  const stored = await post(account, sealed, { ...options, name: "sealed", mediaType: UNTYPED });
  return { ...stored, name, mediaType, size: bytes.length, sha256: await sha256(bytes), sealedKey };
}

async function bytesOf(blob: Blob): Promise<Bytes> {
  return new Uint8Array(await blob.arrayBuffer());
}

async function open(source: unknown): Promise<{ name: string; content: Blob }> {
  if (source instanceof File) return { name: source.name, content: source };
  if (source instanceof Blob || source instanceof Uint8Array) {
    const content = source instanceof Blob ? source : new Blob([source as BlobPart]);
    return { name: "file", content };
  }
  const cure = "give the path of a file that can be read, a File, a Blob or a Uint8Array";
  if (typeof source !== "string" && !(source instanceof URL)) {
    throw new BeamError("INVALID_FILE", `that cannot be sent as a file: ${cure}`);
  }
  return platform.openFile(source).catch((error: unknown) => {
    throw new BeamError("INVALID_FILE", `${source} cannot be sent (${messageOf(error)}): ${cure}`);
  });
}

/** An entry of a payload's `files` as a file, if it describes one. Otherwise it stays as it is. */
export function asFile(account: Account, entry: unknown): unknown {
  const { url, name, size, sha256 } = Object(entry) as Record<string, unknown>;
  const describesFile =
    [url, name, sha256].every((field) => typeof field === "string") && typeof size === "number";
  return describesFile ? new BeamFile(account, entry as FileRecord) : entry;
}

/** Throws if `json`, which is to go in plain, would give a sealed file's key to the directory. */
export function refuseSealedFiles(json: Json): void {
  if (json instanceof Map && json.has("sealedKey") && json.has("url") && json.has("sha256")) {
    throw new BeamError(
      "SEALING_REQUIRED",
      "a sealed file cannot be passed on in plain, which would give its key away: " +
        "if that is meant, upload its content with `sealed: false`, and pass that on",
    );
  }
  if (json instanceof Map || Array.isArray(json)) {
    for (const member of json.values()) refuseSealedFiles(member);
  }
}
