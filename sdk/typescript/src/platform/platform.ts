// All that differs between Node and a browser. The `#platform` entry in package.json picks one.

/** Signs text as UTF-8 with one Ed25519 key, and gives the signature in base64. */
export type Signer = (text: string) => Promise<string>;

/** The keys as an identity file holds them: base64 of SPKI and of PKCS #8. */
export interface KeyPair {
  publicKeyBase64: string;
  privateKeyBase64: string;
}

/** What both platforms' sockets have of the WebSocket standard. */
export interface Socket {
  send(message: string): void;
  close(): void;
  /** Closes it without waiting for the other end. Browsers cannot. */
  terminate?(): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close" | "error", listener: () => void): void;
}

/** Where identities and keys are kept: in files, or in a page's local storage. */
export interface Store {
  /** How many small entries one folder should have at most. */
  capacity: number;
  /** `undefined` if there is none of that name. */
  read(name: string): Promise<string | undefined>;
  /** Writes all of `text` or nothing, for this user's eyes only, unless the name is taken. */
  create(name: string, text: string): Promise<void>;
  /** The same, replacing what has the name. */
  write(name: string, text: string): Promise<void>;
  /** Replaces `to`. */
  move(from: string, to: string): Promise<void>;
  remove(name: string): Promise<void>;
  /** The whole names of what is in a folder. */
  list(folder: string): Promise<string[]>;
  /** As `Date.now` counts, and 0 if there is none of that name. */
  writtenAt(name: string): Promise<number>;
}

export interface Platform {
  /** The directory of an agent that names none. */
  defaultUrl(): string;
  /** An environment variable, unless it is unset or blank. */
  variable(name: string): string | undefined;
  store: Store;
  /** Opens a file without reading it into memory. */
  openFile(path: string | URL): Promise<{ name: string; content: Blob }>;
  openSocket(url: string): Socket;
  generateKeys(): Promise<KeyPair>;
  signer(privateKey: string): Promise<Signer>;
  /** False, too, if the key or the signature is malformed. */
  verify(text: string, signature: string, publicKey: string): Promise<boolean>;
  /** Has `stop` awaited when the process is told to end. Returns what undoes that. */
  onTermination(stop: () => Promise<void>): () => void;
}
