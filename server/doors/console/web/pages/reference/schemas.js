// Reads JSON Schema: the fields of an object, and the type and the limits of a value.

import { number } from "../../lib/format.js";

/** A pattern that matches one text only, or one of several. */
const LITERALS = /^\^\(?((?:[\w|-]|\\\.)+)\)?\$$/;

export class Schemas {
  /** @param {Record<string, Schema>} named */
  constructor(named) {
    this.named = named;
  }

  /**
   * The schema itself, past its reference and past a choice between it and null.
   * @param {Schema} schema
   * @returns {Schema}
   */
  resolve(schema) {
    const { $ref, ...own } = withoutNull(schema);
    return $ref ? { ...this.named[lastPart($ref)], ...own } : own;
  }

  /**
   * The name under which the document defines it, or an array's items.
   * @param {Schema} schema
   * @returns {string | undefined}
   */
  nameOf(schema) {
    const { $ref, items } = withoutNull(schema);
    return $ref ? lastPart($ref) : items && this.nameOf(items);
  }

  /**
   * The fields of an object, or of an array's items.
   * @param {Schema} schema
   * @returns {SchemaField[]}
   */
  fieldsOf(schema) {
    const { properties = {}, required = [], allOf = [], items = [] } = this.resolve(schema);
    const own = Object.entries(properties).map(([name, schema]) => ({
      name,
      schema,
      required: required.includes(name),
    }));
    return [...own, ...[allOf, items].flat().flatMap((part) => this.fieldsOf(part))];
  }

  /**
   * @param {Schema} schema
   * @returns {string}
   */
  typeOf(schema) {
    const { type = "object", format, items } = this.resolve(schema);
    const choices = this.choicesOf(schema)?.map((choice) => JSON.stringify(choice));
    const spell = (/** @type {string} */ name) => {
      if (name === "array" && items) return `${this.typeOf(items)}[]`;
      return name === "string" ? (choices ?? format ?? name) : name;
    };
    const orNull = schema.oneOf?.some(isNull) ? "null" : [];
    return [type, orNull].flat().flatMap(spell).join(" | ");
  }

  /**
   * The texts that it allows, if they can be counted.
   * @param {Schema} schema
   */
  choicesOf(schema) {
    const { enum: choices, pattern = "" } = this.resolve(schema);
    return choices ?? LITERALS.exec(pattern)?.[1].replaceAll("\\", "").split("|");
  }

  /** @param {Schema} schema */
  exampleOf(schema) {
    const { example, examples } = this.resolve(schema);
    return example ?? examples?.[0];
  }

  /**
   * Its ranges in words, such as "1 to 200 characters".
   * @param {Schema} schema
   */
  limitsOf(schema) {
    const it = this.resolve(schema);
    return [
      it.exclusiveMinimum !== undefined && `above ${number(it.exclusiveMinimum)}`,
      range(it.minimum, it.maximum, ""),
      range(it.minLength, it.maxLength, "character"),
      range(undefined, it.maxItems, "item"),
    ].filter((limit) => typeof limit === "string");
  }
}

/**
 * @param {number | undefined} least
 * @param {number | undefined} most
 * @param {string} unit
 */
function range(least, most, unit) {
  const amount = (/** @type {number} */ count) =>
    number(count) + (unit && ` ${unit}${count === 1 ? "" : "s"}`);
  if (most === undefined) return least !== undefined && `at least ${amount(least)}`;
  return least === undefined ? `at most ${amount(most)}` : `${number(least)} to ${amount(most)}`;
}

/**
 * @param {Schema} schema
 * @returns {Schema}
 */
function withoutNull(schema) {
  const { oneOf = [], ...own } = schema;
  const others = oneOf.filter((choice) => !isNull(choice));
  return others.length === 1 ? { ...others[0], ...own } : schema;
}

/** @param {Schema} schema */
function isNull({ type }) {
  return type === "null";
}

/** @param {string} reference */
function lastPart(reference) {
  return reference.slice(reference.lastIndexOf("/") + 1);
}
