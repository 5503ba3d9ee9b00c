// Fields with their types and limits, as a list that can be unfolded.

import { h } from "../../lib/dom.js";
import { prose } from "../../ui/code.js";
import { schemaLink } from "./links.js";

/** @typedef {import("./schemas.js").Schemas} Schemas */

/**
 * @param {SchemaField[]} fields
 * @param {Schemas} schemas
 */
export function fieldList(fields, schemas) {
  // What must be given comes first.
  const sorted = fields.toSorted((a, b) => Number(!a.required) - Number(!b.required));
  const items = sorted.map((field) => item(field, schemas));
  return items.length > 0 && h("ul", { class: "fields" }, items);
}

/**
 * The fields of an object, or those of each form that it can take.
 * @param {Schema} schema
 * @param {Schemas} schemas
 * @returns {Child}
 */
export function shape(schema, schemas) {
  const { oneOf } = schemas.resolve(schema);
  if (!oneOf) return fieldList(schemas.fieldsOf(schema), schemas);
  return oneOf.map((choice, index) => [
    h("h3", {}, index === 0 ? "Either" : "Or"),
    shape(choice, schemas) || h("code", {}, schemas.typeOf(choice)),
  ]);
}

/**
 * A value's ranges, its pattern and an example, on one line.
 * @param {Schema} schema
 * @param {Schemas} schemas
 */
export function limits(schema, schemas) {
  const { pattern } = schemas.resolve(schema);
  const example = schemas.exampleOf(schema);
  const parts = [
    ...schemas.limitsOf(schema),
    example !== undefined && ["such as ", h("code", {}, String(example))],
    pattern && !schemas.choicesOf(schema) && ["matches ", h("code", {}, pattern)],
  ].flatMap((part) => (part ? h("span", {}, part) : []));
  return parts.length > 0 && h("p", { class: "limits muted" }, parts);
}

/**
 * @param {SchemaField} field
 * @param {Schemas} schemas
 * @returns {HTMLElement}
 */
function item({ name, schema, in: place, required, description }, schemas) {
  const words = description ?? schemas.resolve(schema).description;
  const schemaName = schemas.nameOf(schema);
  const hasFields = schemas.fieldsOf(schema).length > 0 || schemas.resolve(schema).oneOf;
  // Drawn when opened, since a schema may contain itself.
  const inner = h("details", {}, h("summary", {}, "Its fields"));
  inner.addEventListener("toggle", () => inner.append(h("div", {}, shape(schema, schemas))), {
    once: true,
  });
  return h(
    "li",
    {},
    h(
      "div",
      { class: "row" },
      h("b", { class: "mono" }, name),
      // The codes are too many for a line, and have a page of their own.
      h(
        "span",
        { class: "mono muted" },
        schemaName === "ErrorCode" ? "string" : schemas.typeOf(schema),
      ),
      place && h("small", { class: "muted" }, `in the ${place}`),
      required && h("small", { class: "required" }, "required"),
      schemaName && schemaLink(schemaName),
    ),
    words && h("p", {}, prose(words)),
    limits(schema, schemas),
    hasFields && inner,
  );
}
