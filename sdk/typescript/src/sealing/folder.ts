import { platform } from "#platform";
import { sha256, utf8 } from "../bytes.js";
import { BeamError, messageOf } from "../errors.js";
import type { Store } from "../platform/platform.js";
import { memoryStore } from "../platform/web-storage.js";

/** Tells whether a file's JSON has the shape that it should. */
export type Shape<T> = (fields: Partial<T>) => boolean;

interface Location {
  store: Store;
  root: string;
}

/** The file in `subfolder` for a name or a nonce, which can have any characters. */
export async function fileFor(subfolder: string, name: string): Promise<string> {
  return `${subfolder}/${await sha256(utf8(name))}.json`;
}

/**
 * The JSON files in which an agent keeps its encryption keys, its pins and the keys of its tasks.
 * The other SDKs and the command line use the same. Nothing is made before the first write.
 */
export class SealingFolder {
  readonly #find: () => Promise<string | undefined>;
  #location?: Promise<Location>;

  /** `find` gives the folder's path, or nothing for a folder in memory. */
  constructor(find: () => Promise<string | undefined>) {
    this.#find = find;
  }

  /** `undefined` if it is in memory. */
  async path(): Promise<string | undefined> {
    return (await this.#locate()).root || undefined;
  }

  /** How many files a subfolder may have. */
  async capacity(): Promise<number> {
    return (await this.#locate()).store.capacity;
  }

  /** A damaged file is an error, since a pin that counted as missing would protect nothing. */
  read<T>(file: string, hasShape: Shape<T>): Promise<T | undefined> {
    return this.#use(file, async (store, path) => {
      const text = await store.read(path);
      if (text === undefined) return undefined;
      const fields = parse(text) as T & object;
      if (hasShape(fields)) return fields;
      throw new BeamError("INVALID_IDENTITY", `${path} is damaged: restore it, or remove it`);
    });
  }

  /** Leaves a file that exists as it is. */
  create(file: string, content: object): Promise<void> {
    return this.#use(file, (store, path) => store.create(path, `${JSON.stringify(content)}\n`));
  }

  write(file: string, content: object): Promise<void> {
    return this.#use(file, (store, path) => store.write(path, `${JSON.stringify(content)}\n`));
  }

  count(subfolder: string): Promise<number> {
    return this.#use(subfolder, async (store, path) => (await store.list(path)).length);
  }

  /** Leaves the `most` newest files of a subfolder, and none from before the time `since`. */
  prune(subfolder: string, most: number, since: number): Promise<void> {
    return this.#use(subfolder, async (store, path) => {
      const files = [];
      for (const name of await store.list(path)) {
        files.push({ name, time: await store.writtenAt(name) });
      }
      files.sort((one, other) => other.time - one.time);
      for (const [rank, { name, time }] of files.entries()) {
        if (rank >= most || time < since) await store.remove(name);
      }
    });
  }

  #locate(): Promise<Location> {
    return (this.#location ??= this.#find().then((root) =>
      root ? { store: platform.store, root } : { store: memoryStore(), root: "" },
    ));
  }

  async #use<T>(file: string, work: (store: Store, path: string) => Promise<T>): Promise<T> {
    const { store, root } = await this.#locate();
    return work(store, `${root}/${file}`).catch((error: unknown) => {
      if (error instanceof BeamError) throw error;
      throw new BeamError(
        "INVALID_IDENTITY",
        `the sealing folder ${root} cannot be used (${messageOf(error)}): ` +
          "name one that this user can write to with `sealingDir` or BEAM_SEALING_DIR",
      );
    });
  }
}

/** The parser's own error is dropped, since it could quote a key. */
function parse(text: string): object {
  try {
    return Object(JSON.parse(text.trim())) as object;
  } catch {
    return {};
  }
}
