// The atlas: the map, each region's largest cities, and the market.

import { asVisitor } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, plural } from "../../lib/format.js";
import { codeBlock } from "../../ui/code.js";
import { emptyState, facts, page, panel } from "../../ui/panels.js";
import { cityFinder } from "./finder.js";
import { wholeMap } from "./map/index.js";
import { REGIONS } from "./map/land.js";
import { hasHistory, marketPanels } from "./market.js";
import { cityList } from "./places.js";

const CITIES_LISTED = 5;

/** @param {Visit} visit */
export default async function overview({ signal }) {
  const read = (rest = "") => asVisitor.get(`/beacon/atlas${rest}`, { signal });
  /** @type {[Census, Market]} */
  const [census, market] = await Promise.all([read(), read("/market")]);
  const title = "Atlas";
  const lead =
    "Each capability is a city. An agent's first is its home, and it keeps an office in the others.";
  if (census.totalCities === 0) return page({ title, lead }, unsettled(), wholeMap([], []));

  const figures = { Residents: number(census.totalAgents), Cities: number(census.totalCities) };
  const regions = census.regions.map((region) => regionPanel(region, census.cities));
  const movers = hasHistory(market) ? [...market.hottest, ...market.coldest] : [];
  const tooSoon = h(
    "p",
    { class: "muted" },
    "The market opens once there are two days to compare.",
  );
  return page(
    { title, lead, aside: facts(figures, "figures") },
    wholeMap(census.cities, movers),
    cityFinder(census.cities, signal),
    h("div", { class: "regions" }, regions),
    hasHistory(market) ? marketPanels(market) : tooSoon,
  );
}

function unsettled() {
  const text = "The first listed agent with a capability founds a city.";
  const command = codeBlock("beam-directory register --capability coding");
  return emptyState({ icon: "globe", title: "Nobody lives here yet", text }, command);
}

/**
 * @param {Census["regions"][number]} region
 * @param {City[]} allCities
 */
function regionPanel({ name, agents, cities }, allCities) {
  const largest = allCities.filter((city) => city.region === name).slice(0, CITIES_LISTED);
  const count = `${number(cities)} ${cities === 1 ? "city" : "cities"}`;
  const homes = `${plural(agents, "agent")} ${agents === 1 ? "has its" : "have their"} home here`;
  const lead = cities === 0 ? "Unsettled." : `${count}. ${homes}.`;
  const columns = h("small", { class: "muted city-list-head" }, "Homes and offices");
  const element = panel(
    { title: name, lead },
    cities > 0 && columns,
    cityList(largest, ({ population }) => number(population)),
  );
  element.classList.add(REGIONS[name].look);
  return element;
}
