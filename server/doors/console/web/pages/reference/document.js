// The OpenAPI document that this very server publishes.

import { asVisitor } from "../../lib/api.js";
import { Schemas } from "./schemas.js";

/** @typedef {{description: string, operations: Operation[], schemas: Schemas}} ApiDocument */

/** @type {ApiDocument | undefined} */
let loaded;

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<ApiDocument>}
 */
export async function loadDocument(signal) {
  if (loaded) return loaded;
  const { info, paths, components } = await asVisitor.get("/openapi.json", { signal });
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  );
  loaded = { description: info.description, operations, schemas: new Schemas(components.schemas) };
  return loaded;
}

/**
 * The media type and the schema of a body. Both are empty if there is none.
 * @param {ApiMessage} [message]
 */
export function bodyOf({ content = {} } = {}) {
  const [mediaType = "", { schema = {} } = {}] = Object.entries(content)[0] ?? [];
  return { mediaType, schema };
}

/** @param {Operation} operation */
export function successesOf({ responses }) {
  return Object.entries(responses).filter(([status]) => /^[123]/.test(status));
}
