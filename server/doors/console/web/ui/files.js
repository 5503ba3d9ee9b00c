// The files that a payload or a result lists, as downloads.

import { directoryTime, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { size } from "../lib/format.js";
import { icon } from "./icons.js";

const FILE_PATH = /\/files\/[\da-f-]{36}$/i;

/** @param {unknown} payload An agent wrote it, so it may have any shape. */
export function fileList(payload) {
  const { files } = Object(payload);
  const items = Array.isArray(files) ? files.flatMap((file) => item(Object(file)) ?? []) : [];
  return items.length > 0 && h("ul", { class: "files", "aria-label": "Files" }, items);
}

/** @param {Record<string, unknown>} file */
function item({ url, name, size: bytes, expiresAt }) {
  const href = addressHere(url);
  if (!href) return null;
  const label = typeof name === "string" && name ? name : "file";
  const hasExpired = typeof expiresAt === "string" && new Date(expiresAt) < directoryTime();
  // By way of JSON, since `parseExactly` keeps a number as its text.
  const length = Number(JSON.stringify(bytes));
  return h(
    "li",
    {},
    icon("file"),
    hasExpired ? label : h("a", { href, download: true }, label),
    h("small", { class: "muted" }, hasExpired ? "expired" : length >= 0 && size(length)),
  );
}

/**
 * Only a file's ID and token are kept, so the link leads to this directory whatever host it named.
 * @param {unknown} url
 */
function addressHere(url) {
  if (typeof url !== "string" || !URL.canParse(url)) return null;
  const { pathname, searchParams } = new URL(url);
  const [path] = FILE_PATH.exec(pathname) ?? [];
  return path && withQuery(path, { token: searchParams.get("token") });
}
