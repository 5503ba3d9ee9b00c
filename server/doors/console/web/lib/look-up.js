// Public records that may well not exist.

import { asVisitor, isRefusal } from "./api.js";

/**
 * Resolves to null if there is nothing at `path`.
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export function lookUp(path, signal) {
  return asVisitor.get(path, { signal }).catch((error) => {
    if (isRefusal(error, 404)) return null;
    throw error;
  });
}
