// One schema, and the routes that take or return it.

import { Refusal } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { prose } from "../../ui/code.js";
import { page } from "../../ui/panels.js";
import { bodyOf, loadDocument, successesOf } from "./document.js";
import { limits, shape } from "./fields.js";
import { backToIndex, routeList } from "./links.js";
import { refusalList } from "./refusals.js";

/** @param {Visit} visit */
export default async function schemaPage({ params: { name }, signal }) {
  const { operations, schemas } = await loadDocument(signal);
  if (!Object.hasOwn(schemas.named, name))
    throw new Refusal(404, "NOT_FOUND", "the API has no schema of this name");
  const schema = schemas.named[name];

  const routes = operations.filter((operation) =>
    [operation.requestBody, ...successesOf(operation).map(([, reply]) => reply)].some(
      (message) => schemas.nameOf(bodyOf(message).schema) === name,
    ),
  );
  const definition = schema["x-codes"]
    ? refusalList(schema.enum ?? [], schemas)
    : shape(schema, schemas) || [h("code", {}, schemas.typeOf(schema)), limits(schema, schemas)];
  return page(
    { title: name, lead: schema.description && prose(schema.description), aside: backToIndex() },
    h("div", { class: "panel" }, definition),
    routes.length > 0 && [h("h2", {}, "Routes that take or return it"), routeList(routes)],
  );
}
