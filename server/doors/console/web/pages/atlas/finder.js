// The way to any city, by its capability or by its name.

import { h, uniqueId } from "../../lib/dom.js";
import { navigate } from "../../lib/navigation.js";
import { field, inlineForm, input } from "../../ui/forms.js";
import { cityAddress } from "./places.js";

/** @param {City[]} cities The largest first, which is the one that a shared name leads to. */
export function cityFinder(cities) {
  const list = uniqueId();
  const options = cities.map(({ name, capability }) =>
    h("option", { value: capability }, `${name}: ${capability}`),
  );
  /** @param {Record<string, string>} values */
  function onSubmit({ sought }) {
    const lower = sought.toLowerCase();
    const city =
      cities.find(({ capability }) => capability === lower) ??
      cities.find(({ name }) => name.toLowerCase() === lower.replace(/\s+/g, " "));
    // The census leaves out the smallest cities.
    navigate(cityAddress(city ?? { capability: sought }));
  }
  const control = input("sought", { required: true, maxlength: 100, list });
  return inlineForm(
    { submit: "Visit", look: "", onSubmit },
    field("Find a city by capability or name", control),
    h("datalist", { id: list }, options),
  );
}
