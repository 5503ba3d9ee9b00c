// One route: what it needs, takes and answers, and an example that runs.

import { Refusal } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { codeBlock, prose } from "../../ui/code.js";
import { facts, page, panel } from "../../ui/panels.js";
import { bodyOf, loadDocument, successesOf } from "./document.js";
import { exampleFor, variablesIn } from "./example.js";
import { fieldList, shape } from "./fields.js";
import { backToIndex, methodBadge, schemaLink } from "./links.js";
import { refusalList } from "./refusals.js";

/** @typedef {import("./schemas.js").Schemas} Schemas */

/** @type {Record<string, string>} */
const PROOFS = {
  apiKey: "the agent's API key, in the header `x-api-key`",
  operator: "the operator's token, in the header `Authorization: Bearer`",
};

/** @type {Record<string, string>} By media type. */
const BODIES = {
  "": "No body.",
  "application/json": "",
  "*/*": "Bytes, of the media type that `Content-Type` names.",
  "application/octet-stream": "Bytes, as they are: neither JSON nor a form.",
  "text/event-stream": "A stream of server-sent events (`text/event-stream`), with this `data`:",
};

/** @param {Visit} visit */
export default async function route({ params: { operationId }, signal }) {
  const api = await loadDocument(signal);
  const { operations, schemas } = api;
  const operation = operations.find((it) => it.operationId === operationId);
  if (!operation) throw new Refusal(404, "NOT_FOUND", "the API has no route of this name");
  const { summary, path, description = "", parameters = [], requestBody } = operation;

  const refusals = panel(
    {
      title: "Error replies",
      lead: prose("`{error, errorCode}`: a sentence for people, and a code for programs."),
      aside: schemaLink("ErrorCode"),
    },
    refusalList(operation["x-refusals"] ?? [], schemas),
  );
  const explanation = [
    parameters.length > 0 && panel({ title: "Parameters" }, fieldList(parameters, schemas)),
    requestBody && messagePanel("Body", requestBody, schemas),
    successesOf(operation).map(([status, reply]) =>
      messagePanel(`Reply ${status}`, reply, schemas),
    ),
    refusals,
  ];
  const lead = h("span", { class: "row" }, methodBadge(operation), h("code", {}, path));
  return page(
    { title: summary, lead, aside: backToIndex() },
    h("p", {}, prose(`${description} ${proofOf(operation)}`)),
    h(
      "div",
      { class: "route aside-first" },
      examplePanel(exampleFor(operation, api)),
      h("div", { class: "stack" }, explanation),
    ),
  );
}

/** @param {string} script */
function examplePanel(script) {
  const variables = variablesIn(script).map(([name, meaning]) => [name, prose(meaning)]);
  return panel(
    {
      title: "Example",
      lead: "For a POSIX shell with curl, jq and OpenSSL 3. It acts on this directory.",
    },
    codeBlock(script),
    variables.length > 0 && [h("h3", {}, "Set these first"), facts(Object.fromEntries(variables))],
  );
}

/**
 * @param {string} title
 * @param {ApiMessage} message
 * @param {Schemas} schemas
 */
function messagePanel(title, message, schemas) {
  const { mediaType, schema } = bodyOf(message);
  const name = schemas.nameOf(schema);
  const kind = BODIES[mediaType] ?? `\`${mediaType}\``;
  const about = [schemas.resolve(schema).description, kind].join(" ").trim();
  return panel(
    { title, lead: message.description, aside: name && schemaLink(name) },
    about && h("p", { class: "muted" }, prose(about)),
    shape(schema, schemas),
  );
}

/** @param {Operation} operation */
function proofOf({ security = [] }) {
  const names = security.flatMap(Object.keys).map((name) => PROOFS[name] ?? name);
  if (names.length === 0) return "It needs no API key.";
  return `It ${names.length < security.length ? "can take" : "needs"} ${names.join(", or ")}.`;
}
