import { platform } from "#platform";
import { lookup as mediaTypeOf } from "mrmime";
import type { Account } from "./account/account.js";
import { toHex } from "./bytes.js";
import type { Http } from "./directory/http.js";
import type { FileRecord } from "./directory/records.js";
import { BeamError, messageOf } from "./errors.js";
import { retry } from "./retry.js";

/** For how long a transfer is tried again while the directory is away. */
const PATIENCE_MS = 60_000;

/** What can be sent as a file: a path, bytes, or a file that is at the directory already. */
export type FileSource = string | URL | Blob | Uint8Array | BeamFile;

export interface UploadOptions {
  /** By default that of the path or the `File`. */
  name?: string;
  /** By default the `Blob`'s type, else what the name suggests. */
  mediaType?: string;
  /** For how many seconds to keep it, if less than mail is kept. */
  expiresIn?: number;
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

  // Private, so that logging the file does not show the secret in its URL.
  readonly #record: FileRecord;
  readonly #account: Account;

  /** @internal */
  constructor(account: Account, record: FileRecord) {
    this.name = record.name;
    this.mediaType = record.mediaType;
    this.size = record.size;
    this.sha256 = record.sha256;
    this.#record = record;
    this.#account = account;
  }

  /** Downloads it, and checks its size and hash. */
  async read({ signal }: { signal?: AbortSignal } = {}): Promise<Uint8Array<ArrayBuffer>> {
    const { http } = this.#account.directory;
    const patience = { until: Date.now() + PATIENCE_MS, signal };
    const bytes = await retry(() => this.#download(http, signal), patience);
    const hash = toHex(await crypto.subtle.digest("SHA-256", bytes));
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

  async #download(http: Http, signal?: AbortSignal): Promise<Uint8Array<ArrayBuffer>> {
    const { path, query } = this.#location();
    const pieces = [];
    let size = 0;
    for await (const piece of http.stream({ path: path + query, signal })) {
      size += piece.length;
      if (size > this.size) throw this.#altered();
      pieces.push(piece);
    }
    return new Uint8Array(await new Blob(pieces).arrayBuffer());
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
  { signal, expiresIn, ...given }: UploadOptions = {},
): Promise<BeamFile> {
  if (source instanceof BeamFile) return source;
  const file = await open(source);
  const name = given.name ?? file.name;
  const mediaType = given.mediaType || file.content.type || mediaTypeOf(name);
  const request = {
    method: "POST",
    path: "/files",
    query: { name, expiresIn },
    headers: { "content-type": mediaType ?? "application/octet-stream" },
    body: file.content,
    timeoutMs: Infinity,
    signal,
  } as const;
  const patience = { until: Date.now() + PATIENCE_MS, signal };
  return new BeamFile(account, await retry(() => account.json<FileRecord>(request), patience));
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
