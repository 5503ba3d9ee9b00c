// The way to any city, by its capability, its name or a part of either.

import { asVisitor } from "../../lib/api.js";
import { isolated } from "../../lib/direction.js";
import { fill, h, uniqueId } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { navigate } from "../../lib/navigation.js";
import { field, inlineForm, input } from "../../ui/forms.js";
import { panel } from "../../ui/panels.js";
import { cityAddress, cityList } from "./places.js";

const MATCHES_LISTED = 10;

/**
 * @param {City[]} cities The largest first, which is the one that a shared name leads to.
 * @param {AbortSignal} signal
 */
export function cityFinder(cities, signal) {
  const list = uniqueId();
  const options = cities.map(({ name, capability }) =>
    h("option", { value: capability }, `${name}: ${isolated(capability)}`),
  );
  const choice = h("div", { role: "status" });

  /** @param {Record<string, string>} values */
  async function onSubmit({ sought }) {
    fill(choice);
    const found = await matches(sought, cities, signal);
    if (found.length === 0) throw new Error("no city has such a name or capability");
    if (found.length === 1) return navigate(cityAddress(found[0]));
    const largest = cityList(found.slice(0, MATCHES_LISTED), (it) => number(it.population));
    const lead = found.length > MATCHES_LISTED && "These are the largest.";
    fill(choice, panel({ title: `${number(found.length)} cities match`, lead }, largest));
  }

  const control = input("sought", { required: true, maxlength: 100, list });
  const finder = inlineForm(
    { submit: "Visit", look: "", onSubmit },
    field("Find a city by capability or name", control),
    h("datalist", { id: list }, options),
  );
  return [finder, choice];
}

/**
 * The city that `sought` names whole, or else those that it names in part.
 * @param {string} sought
 * @param {City[]} cities
 * @param {AbortSignal} signal
 */
async function matches(sought, cities, signal) {
  const capability = sought.toLowerCase();
  const name = capability.replace(/\s+/g, " ");
  const known =
    cities.find((city) => city.capability === capability) ??
    cities.find((city) => city.name.toLowerCase() === name);
  if (known || !capability) return known ? [known] : [];

  // The census leaves out the smallest cities.
  const query = { capability, limit: 1 };
  /** @type {{city: City}} */
  const { city } = await asVisitor.get("/beacon/atlas/city", { query, signal });
  if (city.population > 0) return [city];
  return cities.filter(
    (it) => it.capability.includes(capability) || it.name.toLowerCase().includes(name),
  );
}
