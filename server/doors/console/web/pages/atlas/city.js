// One city, and who lives there.

import { asVisitor } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, score } from "../../lib/format.js";
import { presence } from "../../ui/agent.js";
import { pagedTable } from "../../ui/lists.js";
import { badge, emptyState, facts, page, panel } from "../../ui/panels.js";
import { surroundings } from "./map/index.js";
import { cityList, residentLink } from "./places.js";

/** @param {Visit} visit */
export default async function cityPage({ query, signal }) {
  const capability = query.get("capability");
  /** @type {(cursor?: string) => Promise<{city: City, agents: Agent[], nextCursor: string | null}>} */
  const read = (cursor) =>
    asVisitor.get("/beacon/atlas/city", { query: { capability, cursor }, signal });
  /** @type {Promise<Census>} */
  const census = asVisitor.get("/beacon/atlas", { signal });
  const [first, { cities }] = await Promise.all([read(), census]);
  const { city } = first;
  const wholeMap = h("a", { class: "button", href: "/console/atlas" }, "Whole map");
  if (city.population === 0 && first.agents.length === 0) {
    const text = ["No listed agent has the capability ", h("code", {}, city.capability), "."];
    const title = "No such city";
    return { title, content: emptyState({ icon: "globe", title, text }, wholeMap) };
  }

  /** @type {import("../../ui/lists.js").Source<Agent>} */
  const load = async (cursor) => {
    const { agents, nextCursor } = cursor ? await read(cursor) : first;
    return { items: agents, nextCursor };
  };
  const residents = await pagedTable(load, {
    Agent: (agent) => residentLink(agent.beamId, agent.displayName),
    Keeps: (agent) =>
      agent.capabilities[0] === city.capability
        ? badge("accent", "Home")
        : badge("neutral", "Office"),
    State: presence,
    Trust: (agent) => score(agent.trustScore),
  });
  const namesakes = cities.filter(
    ({ name, capability }) => name === city.name && capability !== city.capability,
  );
  const details = facts({
    Region: city.region,
    Tier: city.population > 0 && city.tier,
    Residents: number(city.population),
    "Of the same name": namesakes.length > 0 && cityList(namesakes, (it) => number(it.population)),
  });
  return page(
    {
      title: city.name,
      lead: ["The city of ", h("code", {}, city.capability), "."],
      aside: wholeMap,
    },
    h(
      "div",
      { class: "with-aside aside-first" },
      h(
        "div",
        { class: "stack" },
        surroundings(cities, city),
        panel({ title: "Details" }, details),
      ),
      residents,
    ),
  );
}
