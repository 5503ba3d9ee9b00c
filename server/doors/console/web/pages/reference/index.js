// The front page of the API reference: every route by topic, the schemas, and a search of both.

import { withQuery } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { remember } from "../../lib/navigation.js";
import { prose } from "../../ui/code.js";
import { input } from "../../ui/forms.js";
import { emptyState, page } from "../../ui/panels.js";
import { bodyOf, loadDocument, successesOf } from "./document.js";
import { routeList, schemaLink } from "./links.js";

/** @typedef {import("./schemas.js").Schemas} Schemas */

/** In the order that a newcomer needs them. Any other tag follows. */
const FIRST_TAGS = ["Agents", "Intents", "Tasks", "Files", "Trust", "Domains", "Keys", "Access"];

/** @param {Visit} visit */
export default async function reference({ query, signal }) {
  const { description, operations, schemas } = await loadDocument(signal);
  const tags = [...new Set([...FIRST_TAGS, ...operations.map(({ tags }) => tags[0])])];

  const menu = h("nav", { class: "menu", "aria-label": "Topics" });
  const count = h("p", { class: "muted", role: "status" });
  const results = h("div", { class: "stack" });
  const search = input("q", {
    type: "search",
    value: query.get("q"),
    "aria-label": "Search the API",
    placeholder: "Search by path, purpose, field or error code",
  });

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (/** @type {string} */ text) =>
      words.every((word) => text.toLowerCase().includes(word));
    const routes = operations.filter((it) => matches(routeText(it, schemas)));
    const names = Object.keys(schemas.named).filter((it) => matches(schemaText(it, schemas)));

    const topics = [...tags, "Schemas"].flatMap((tag) => {
      const tagged = routes.filter(({ tags }) => tags[0] === tag);
      if (tag === "Schemas" && names.length > 0)
        return topic(tag, h("div", { class: "chips" }, names.map(schemaLink)));
      return tagged.length > 0 ? topic(tag, routeList(tagged)) : [];
    });
    const text = "Every word must occur in one route or schema.";
    fill(
      results,
      topics.length > 0 ? topics : emptyState({ icon: "search", title: "Nothing matches", text }),
    );
    fill(
      menu,
      topics.map(({ id }) => h("a", { href: `#${id}` }, id)),
    );
    fill(
      count,
      words.length > 0 && `${plural(routes.length, "route")} and ${plural(names.length, "schema")}`,
    );
  }

  search.addEventListener("input", () => {
    remember(withQuery("/console/api", { q: search.value.trim() }));
    draw();
  });
  draw();

  const lead = [
    prose("Each route has an example to run. An agent's API key goes in the header `x-api-key`."),
    h("small", { class: "line" }, prose(description)),
  ];
  const aside = h("a", { class: "button", href: "/openapi.json" }, "openapi.json");
  const { title, content } = page({ title: "API reference", lead, aside }, search, count, results);
  return { title, content: h("div", { class: "with-menu" }, menu, content) };
}

/**
 * @param {string} name
 * @param {Child} content
 */
function topic(name, content) {
  return h("section", { id: name, class: "stack tight" }, h("h2", {}, name), content);
}

/**
 * All that a route can be found by.
 * @param {Operation} operation
 * @param {Schemas} schemas
 */
function routeText(operation, schemas) {
  const { method, path, operationId, summary, description, tags, parameters = [] } = operation;
  const messages = [operation.requestBody, ...successesOf(operation).map(([, reply]) => reply)];
  const fields = messages.flatMap((message) => schemas.fieldsOf(bodyOf(message).schema));
  const names = [...parameters, ...fields].map(({ name }) => name);
  return [
    method,
    path,
    operationId,
    summary,
    description,
    tags,
    names,
    operation["x-refusals"],
  ].join(" ");
}

/**
 * @param {string} name
 * @param {Schemas} schemas
 */
function schemaText(name, schemas) {
  const schema = schemas.named[name];
  return [name, schema.enum, schemas.fieldsOf(schema).map((field) => field.name)].join(" ");
}
