// The atlas: the map, each region's largest cities, and the market.

import { asVisitor } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, plural } from "../../lib/format.js";
import { navigate } from "../../lib/navigation.js";
import { codeBlock } from "../../ui/code.js";
import { field, form, input } from "../../ui/forms.js";
import { emptyState, facts, page, panel } from "../../ui/panels.js";
import { wholeMap } from "./map/index.js";
import { REGIONS } from "./map/land.js";
import { marketPanels } from "./market.js";
import { cityAddress, cityList } from "./places.js";

const CITIES_LISTED = 5;

/** @param {Visit} visit */
export default async function overview({ signal }) {
  const read = (rest = "") => asVisitor.get(`/beacon/atlas${rest}`, { signal });
  /** @type {[Census, Market]} */
  const [census, market] = await Promise.all([read(), read("/market")]);
  const title = "Atlas";
  const lead =
    "Each capability is a city. Agents live in every city that they serve, and the first is home.";
  if (census.totalCities === 0) return page({ title, lead }, unsettled(), wholeMap([]));

  const figures = { Residents: number(census.totalAgents), Cities: number(census.totalCities) };
  const regions = census.regions.map((region) => regionPanel(region, census.cities));
  return page(
    { title, lead, aside: facts(figures, "figures") },
    wholeMap(census.cities),
    cityFinder(),
    h("div", { class: "regions" }, regions),
    marketPanels(market),
  );
}

function unsettled() {
  const text = "The first listed agent with a capability founds a city.";
  const command = codeBlock("beam-directory register --capability coding");
  return emptyState({ icon: "globe", title: "Nobody lives here yet", text }, command);
}

function cityFinder() {
  const finder = form(
    {
      submit: "Visit",
      look: "",
      onSubmit: ({ capability }) => navigate(cityAddress({ capability })),
    },
    field("Find the city of a capability", input("capability", { required: true, maxlength: 100 })),
  );
  finder.classList.add("inline");
  return finder;
}

/**
 * @param {Census["regions"][number]} region
 * @param {City[]} allCities
 */
function regionPanel({ name, agents, cities }, allCities) {
  const largest = allCities.filter((city) => city.region === name).slice(0, CITIES_LISTED);
  const count = `${number(cities)} ${cities === 1 ? "city" : "cities"}`;
  const lead = cities === 0 ? "Unsettled." : `${count}, home to ${plural(agents, "agent")}.`;
  const element = panel(
    { title: name, lead },
    cityList(largest, (city) => number(city.population)),
  );
  element.classList.add(REGIONS[name].look);
  return element;
}
