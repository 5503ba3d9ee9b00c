// Writes a route's example: a shell script that runs as it is, once its variables are set.

import { prettyJson } from "../../lib/format.js";
import { DIRECTORY_URL } from "../../lib/root.js";
import { bodyOf } from "./document.js";
import { RECIPES, UNIX_TIME, VALUES, VARIABLES } from "./recipes.js";
import { SIGNERS, SIGNERS_FIELDS } from "./signers.js";

/**
 * @typedef {import("./document.js").ApiDocument} ApiDocument
 * @typedef {import("./recipes.js").Call} Call
 * @typedef {import("./recipes.js").Recipe} Recipe
 * @typedef {import("./schemas.js").Schemas} Schemas
 */

/** @type {Record<string, string>} By security scheme. */
const PROOFS = {
  apiKey: '-H "x-api-key: $BEAM_API_KEY"',
  operator: '-H "authorization: Bearer $BEAM_ADMIN_TOKEN"',
};

/**
 * @param {Operation} operation
 * @param {ApiDocument} api
 */
export function exampleFor({ operationId }, api) {
  const steps = stepsOf({ route: operationId }, api).join("\n\n");
  const used = Object.keys(SIGNERS).filter((name) => new RegExp(`\\b${name} .*<<END`).test(steps));
  return [...used.map((name) => SIGNERS[name]), steps].join("\n\n");
}

/**
 * The variables that `script` leaves to its reader, each with its meaning.
 * @param {string} script
 */
export function variablesIn(script) {
  return Object.entries(VARIABLES).filter(([name]) => new RegExp(`\\$${name}\\b`).test(script));
}

/**
 * A request, after all that must come before it.
 * @param {Call} call
 * @param {ApiDocument} api
 * @returns {string[]}
 */
function stepsOf(call, api) {
  const operation = api.operations.find(({ operationId }) => operationId === call.route);
  if (!operation) throw new Error(`the example needs the route ${call.route}, which is missing`);
  const recipe = { ...RECIPES[call.route], ...call };
  const { before = [], purpose = operation.summary } = recipe;
  const earlier = before.flatMap((step) => (typeof step === "string" ? step : stepsOf(step, api)));
  return [...earlier, `# ${purpose}\n${command(operation, recipe, api.schemas)}`];
}

/**
 * @param {Operation} operation
 * @param {Call} recipe
 * @param {Schemas} schemas
 */
function command(operation, recipe, schemas) {
  const { keep, signer, withKey, options = [] } = recipe;
  const method = operation.method.toUpperCase();
  // The first of a route's alternatives is empty if it needs no proof.
  const [scheme] = withKey ? ["apiKey"] : Object.keys(operation.security?.[0] ?? {});
  const body = bodyText(operation, recipe, schemas);
  const verb = method === "GET" ? "" : `-X ${method} `;
  const curl = [
    `curl -sS ${verb}"${DIRECTORY_URL}${address(operation, recipe, schemas)}"`,
    PROOFS[scheme],
    ...options,
    body && '-H "content-type: application/json" -d @-',
  ]
    .filter(Boolean)
    .join(" \\\n  ");

  const pipeline = signer ? `${signer} <<END | ${curl}` : curl + (body && " <<END");
  const input = body && `\n${body}\nEND`;
  if (!keep) return pipeline + input;
  const [variable, filter] = keep;
  return `${variable}=$(${pipeline} | jq -r ${filter}${input && `${input}\n`})`;
}

/**
 * @param {Operation} operation
 * @param {Recipe} recipe
 * @param {Schemas} schemas
 */
function address({ path, parameters = [] }, { values = {} }, schemas) {
  const query = [];
  for (const parameter of parameters) {
    const { name, in: place, required } = parameter;
    if (!required && !values[name]) continue;
    const value = values[name] ?? valueOf(parameter, schemas);
    if (place === "path") path = path.replace(`{${name}}`, () => value);
    else query.push(`${name}=${value}`);
  }
  return query.length > 0 ? `${path}?${query.join("&")}` : path;
}

/**
 * Empty if the example sends no JSON.
 * @param {Operation} operation
 * @param {Recipe} recipe
 * @param {Schemas} schemas
 */
function bodyText({ requestBody }, { body }, schemas) {
  const required = schemas
    .fieldsOf(bodyOf(requestBody).schema)
    .filter(({ name, required }) => required && !SIGNERS_FIELDS.includes(name))
    .map((field) => [field.name, valueOf(field, schemas)]);
  if (required.length === 0 && !body) return "";
  // JSON has put quotes around the shell's number, and has escaped those of its commands.
  return prettyJson({ ...Object.fromEntries(required), ...body })
    .replaceAll(`"${UNIX_TIME}"`, () => UNIX_TIME)
    .replaceAll('\\"', '"');
}

/**
 * @param {SchemaField} field
 * @param {Schemas} schemas
 */
function valueOf({ name, schema }, schemas) {
  const { type, minimum } = schemas.resolve(schema);
  const fromSchema = schemas.choicesOf(schema)?.[0] ?? schemas.exampleOf(schema) ?? minimum;
  return VALUES[name] ?? fromSchema ?? (type === "boolean" || name);
}
