// The API reference, drawn from the document that this very server publishes.

import { asVisitor } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { prose } from "../../ui/code.js";
import { badge, page } from "../../ui/panels.js";
import { Schemas } from "./schemas.js";

/**
 * @typedef {import("./schemas.js").Schema} Schema
 * @typedef {{description?: string, content?: Record<string, {schema?: Schema}>}} Message
 *
 * @typedef {object} Operation
 * @property {string} method
 * @property {string} path
 * @property {string} summary
 * @property {string} [description]
 * @property {string[]} tags
 * @property {Record<string, unknown>[]} [security]
 * @property {import("./schemas.js").Field[]} [parameters]
 * @property {Message} [requestBody]
 * @property {Record<string, Message>} responses
 */

/** In the order that a newcomer needs them. Any other tag follows. */
const FIRST_TAGS = ["Agents", "Intents", "Tasks", "Files", "Trust", "Domains", "Keys", "Access"];

/** @type {Record<string, Tone>} */
const TONES = { get: "accent", post: "good", put: "warning", patch: "warning", delete: "bad" };

/** @type {Record<string, string>} */
const PROOFS = { apiKey: "the agent's API key", operator: "the operator's token" };

/** @type {Record<string, string>} By media type. */
const BODIES = {
  "": "No body.",
  "*/*": "Bytes, of the media type that `Content-Type` names.",
  "application/octet-stream": "Bytes, as they are: neither JSON nor a form.",
  "text/event-stream": "A stream of server-sent events (`text/event-stream`), with this `data`:",
};

/** @param {Visit} visit */
export default async function reference({ signal }) {
  const { info, paths, components } = await asVisitor.get("/openapi.json", { signal });
  const schemas = new Schemas(components.schemas);
  /** @type {Operation[]} */
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  );
  const tags = [...new Set([...FIRST_TAGS, ...operations.map(({ tags }) => tags[0])])];

  const groups = tags.map((tag) => {
    const entries = operations
      .filter(({ tags }) => tags[0] === tag)
      .map((it) => entry(it, schemas));
    return h(
      "section",
      { id: tag, class: "stack tight" },
      h("h2", {}, tag),
      h("div", { class: "operations" }, entries),
    );
  });
  const refusal =
    "A refusal is `{error, errorCode}`: a sentence for people, and a code for programs.";
  const aside = h("a", { class: "button", href: "/openapi.json" }, "openapi.json");
  const { title, content } = page(
    { title: "API reference", lead: prose(`${info.description} ${refusal}`), aside },
    groups,
  );
  const menu = h(
    "nav",
    { class: "menu", "aria-label": "Topics" },
    tags.map((tag) => h("a", { href: `#${tag}` }, tag)),
  );
  return { title, content: h("div", { class: "with-menu" }, menu, content) };
}

/**
 * @param {Operation} operation
 * @param {Schemas} schemas
 */
function entry(operation, schemas) {
  const { method, path, summary } = operation;
  const label = [
    badge(TONES[method], method.toUpperCase()),
    h("code", {}, path),
    h("span", { class: "muted" }, summary),
  ];
  const element = h("details", {}, h("summary", {}, label));
  element.addEventListener("toggle", () => element.append(explanation(operation, schemas)), {
    once: true,
  });
  return element;
}

/**
 * @param {Operation} operation
 * @param {Schemas} schemas
 */
function explanation(
  { description, security = [], parameters = [], requestBody, responses },
  schemas,
) {
  /** @type {(title: string, message: Message) => Child} */
  const describe = (title, { description, content = {} }) => {
    const [mediaType, { schema }] = Object.entries(content)[0] ?? ["", {}];
    const fields = schema ? schemas.fieldsOf(schema) : [];
    const isPlain = mediaType === "application/json" && fields.length > 0;
    return h(
      "div",
      {},
      h("h3", {}, title, description && `: ${description}`),
      !isPlain && h("p", { class: "muted" }, prose(BODIES[mediaType] ?? `\`${mediaType}\``)),
      fields.length > 0 && schemas.list(fields),
    );
  };
  const successes = Object.entries(responses).filter(([status]) => !status.endsWith("XX"));
  return h(
    "div",
    { class: "stack" },
    h("p", {}, description && prose(`${description} `), proofOf(security)),
    parameters.length > 0 && h("div", {}, h("h3", {}, "Parameters"), schemas.list(parameters)),
    requestBody && describe("Body", requestBody),
    successes.map(([status, message]) => describe(`Reply ${status}`, message)),
  );
}

/** @param {Record<string, unknown>[]} security Alternatives, of which an empty one needs nothing. */
function proofOf(security) {
  const names = security.flatMap(Object.keys).map((name) => PROOFS[name] ?? name);
  if (names.length === 0) return "It needs no API key.";
  return `It ${names.length < security.length ? "can take" : "needs"} ${names.join(" or ")}.`;
}
