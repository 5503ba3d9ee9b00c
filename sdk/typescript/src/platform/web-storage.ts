import type { Store } from "./platform.js";

/** What is used of a page's `localStorage`. */
export interface TextStorage {
  getItem(name: string): string | null;
  setItem(name: string, text: string): void;
  removeItem(name: string): void;
  names(): Iterable<string>;
}

/** A store whose paths are only names. It keeps no times, so `list` takes them from `createdAt`. */
export function storeIn(storage: TextStorage, capacity: number): Store {
  return {
    capacity,

    read: async (name) => storage.getItem(name) ?? undefined,

    async create(name, text) {
      if (storage.getItem(name) === null) storage.setItem(name, text);
    },

    write: async (name, text) => storage.setItem(name, text),

    async move(from, to) {
      const text = storage.getItem(from);
      if (text === null) throw new Error(`local storage has no ${from}`);
      storage.setItem(to, text);
      storage.removeItem(from);
    },

    remove: async (name) => storage.removeItem(name),

    list: async (folder) => [...storage.names()].filter((name) => name.startsWith(`${folder}/`)),

    async writtenAt(name) {
      const [, time = ""] = /"createdAt":"([^"]+)"/.exec(storage.getItem(name) ?? "") ?? [];
      return Date.parse(time) || 0;
    },
  };
}

/** A store that ends with the process. */
export function memoryStore(): Store {
  const texts = new Map<string, string>();
  const storage: TextStorage = {
    getItem: (name) => texts.get(name) ?? null,
    setItem: (name, text) => void texts.set(name, text),
    removeItem: (name) => void texts.delete(name),
    names: () => texts.keys(),
  };
  return storeIn(storage, 100_000);
}
