import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import { homedir } from "node:os";
import { dirname } from "node:path";
import type { Store } from "./platform.js";

export const fileStore: Store = {
  capacity: 100_000,

  async read(path) {
    const bytes = await fs.readFile(expand(path)).catch(ignore("ENOENT"));
    // What PowerShell's `>` writes.
    return bytes?.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
  },

  // A link appears whole or not at all, so processes that start together all get the same file.
  create: (path, text) =>
    viaDraft(expand(path), text, (...paths) => fs.link(...paths).catch(ignore("EEXIST"))),

  write: (path, text) => viaDraft(expand(path), text, fs.rename),

  move: (from, to) => fs.rename(expand(from), expand(to)),

  remove: (path) => fs.unlink(expand(path)).catch(ignore("ENOENT")),

  async list(folder) {
    const names = await fs.readdir(expand(folder)).catch(ignore("ENOENT"));
    return names?.map((name) => `${folder}/${name}`) ?? [];
  },

  writtenAt: async (path) => (await fs.stat(expand(path)).catch(ignore("ENOENT")))?.mtimeMs ?? 0,
};

/** Writes `text` beside `path`, and has `place` give it that name once it is on the disk. */
async function viaDraft(
  path: string,
  text: string,
  place: (draft: string, path: string) => Promise<void>,
): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await fs.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await fs.writeFile(draft, text, { mode: 0o600, flush: true });
    await place(draft, path);
  } finally {
    await fs.unlink(draft).catch(ignore("ENOENT"));
  }
}

/** No shell has expanded the `~` of a path that comes from code or from a `.env` file. */
function expand(path: string): string {
  return path.replace(/^~(?=[/\\])/, () => homedir());
}

function ignore(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
    return undefined;
  };
}
