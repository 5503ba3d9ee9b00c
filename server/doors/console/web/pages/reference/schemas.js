// JSON Schema, as a list of fields that can be unfolded.

import { h } from "../../lib/dom.js";
import { prose } from "../../ui/code.js";

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string} [format]
 * @property {string} [description]
 * @property {string[]} [enum]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema[]} [allOf]
 * @property {Schema[]} [oneOf]
 *
 * @typedef {object} Field
 * @property {string} name
 * @property {Schema} schema
 * @property {"path" | "query" | "header"} [in] Where a parameter goes.
 * @property {boolean} [required]
 * @property {string} [description]
 */

export class Schemas {
  /** @param {Record<string, Schema>} named */
  constructor(named) {
    this.named = named;
  }

  /** @param {Field[]} fields */
  list(fields) {
    return h(
      "ul",
      { class: "fields" },
      fields.map((field) => this.#item(field)),
    );
  }

  /**
   * The fields of an object, or of an array's items.
   * @param {Schema} reference
   * @returns {Field[]}
   */
  fieldsOf(reference) {
    const { properties = {}, required = [], allOf, oneOf, items } = this.#resolve(reference);
    const own = Object.entries(properties).map(([name, schema]) => ({
      name,
      schema,
      required: required.includes(name),
    }));
    const parts = [allOf ?? [], oneOf ?? [], items ?? []].flat();
    return [...own, ...parts.flatMap((part) => this.fieldsOf(part))];
  }

  /**
   * @param {Schema} reference
   * @returns {string}
   */
  typeOf(reference) {
    const { type = "object", format, items, oneOf, enum: choices } = this.#resolve(reference);
    if (choices) return choices.join(" | ");
    if (oneOf) return oneOf.map((choice) => this.typeOf(choice)).join(" | ");
    const spell = (/** @type {string} */ name) => {
      if (name === "array" && items) return `${this.typeOf(items)}[]`;
      return name === "string" && format ? format : name;
    };
    return [type].flat().map(spell).join(" | ");
  }

  /** @param {Field} field */
  #item({
    name,
    schema,
    in: place,
    required,
    description = schema.description ?? this.#resolve(schema).description,
  }) {
    const inner = this.fieldsOf(schema);
    // Drawn when opened, since a schema may contain itself.
    const unfolded = h("details", {}, h("summary", {}, "Its fields"));
    unfolded.addEventListener("toggle", () => unfolded.append(this.list(inner)), { once: true });
    return h(
      "li",
      {},
      h(
        "div",
        { class: "row" },
        h("b", { class: "mono" }, name),
        h("span", { class: "mono muted" }, this.typeOf(schema)),
        place && h("span", { class: "chip" }, place),
        required && h("small", {}, "required"),
      ),
      description && h("p", { class: "muted" }, prose(description)),
      inner.length > 0 && unfolded,
    );
  }

  /** @param {Schema} schema */
  #resolve(schema) {
    return this.named[schema.$ref?.split("/").pop() ?? ""] ?? schema;
  }
}
