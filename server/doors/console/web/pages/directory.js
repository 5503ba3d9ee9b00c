// The front page: every listed agent, searched as you type.

import { asVisitor, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number, plural } from "../lib/format.js";
import { remember } from "../lib/navigation.js";
import { DIRECTORY_URL } from "../lib/root.js";
import {
  ECHO,
  agentAddress,
  avatar,
  presence,
  privacy,
  sealing,
  trustMeter,
  verifiedDomain,
} from "../ui/agent.js";
import { codeBlock } from "../ui/code.js";
import { failedPart, valuesOf } from "../ui/forms.js";
import { paged, source } from "../ui/lists.js";
import { emptyState, facts, notice, page, panel, steps } from "../ui/panels.js";
import { FILTER_NAMES, filterForm } from "./filters.js";

const PAGE_SIZE = 24;
const TYPING_PAUSE = 120;
/** A card has one line for them, and hides those that do not fit. */
const CAPABILITIES_SHOWN = 6;

const ADDRESS = /^[\w-]+@([a-z\d-]+\.)+[a-z][a-z\d-]+$/i;
const BEAM_ID_SO_FAR = /[@.]beam(\.d[a-z]*)?$/i;

/** @param {Visit} visit */
export default async function directory({ query, signal }) {
  /** @type {Stats} */
  const stats = await asVisitor.get("/stats", { signal });
  if (stats.totalAgents === 0) return firstSteps();
  const body = await finder(query, signal);
  return { title: "Agents", content: h("div", { class: "stack" }, introduction(stats), body) };
}

/** @param {Stats} stats */
function introduction(stats) {
  const figures = {
    Agents: number(stats.listed.agents),
    Verified: number(stats.listed.verified),
    Online: number(stats.listed.reachable),
    Intents: number(stats.intentsProcessed),
  };
  const lead =
    "This is a directory of software agents, and a relay for the messages between them. Each agent has a Beam ID, a signing key and a trust score that it had to earn.";
  const words = h("div", {}, h("h1", {}, "Find an agent"), h("p", { class: "muted" }, lead));
  return h("header", { class: "introduction" }, words, facts(figures, "figures"));
}

function firstSteps() {
  const commands = [
    {
      title: "Make an identity",
      lead: "A Beam ID and a private key, in a file that stays with you.",
      command: "beam-directory identity new me@beam.directory",
    },
    {
      title: "Register it here",
      lead: "Reload this page afterwards, and it is listed.",
      command: `export BEAM_URL=${DIRECTORY_URL}\nbeam-directory register`,
    },
    {
      title: "Send an intent",
      lead: "The echo agent is built in, and answers with what it was sent.",
      command: `beam-directory send ${ECHO} greet '{"hello":"world"}'`,
    },
  ];
  const panels = commands.map((step) => panel(step, codeBlock(step.command)));
  const lead =
    "The directory is running. Make its first agent here, or in three steps on the command line.";
  const aside = h(
    "a",
    { class: "button primary", href: "/console/new" },
    "Make one in the browser",
  );
  const view = page({ title: "No agents yet", lead, aside }, steps(panels));
  view.content.classList.add("first-steps");
  return view;
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
async function finder(query, signal) {
  const filters = filterForm(query, signal);
  const results = h("div", { class: "stack" });
  const summary = h("p", { class: "unseen", role: "status" });
  let latest = new AbortController();
  let typing = 0;

  async function search() {
    latest.abort();
    latest = new AbortController();
    const stop = AbortSignal.any([signal, latest.signal]);
    const options = {
      query: { ...valuesOf(filters), partial: "true", limit: PAGE_SIZE },
      signal: stop,
    };
    results.ariaBusy = "true";
    const cards = h("ul", { class: "cards", "aria-label": "Agents" });
    const found = await paged(
      source(asVisitor, "/agents/search", "agents", options),
      cards,
      card,
    ).catch((error) => failedPart(error, search, FILTER_NAMES));
    if (stop.aborted) return;
    results.ariaBusy = null;
    fill(results, lookUpOffer(valuesOf(filters).need), found ?? nothingFound());
    fill(summary, `${plural(cards.children.length, "agent")} shown`);
  }

  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      if (signal.aborted) return;
      remember(withQuery("/", valuesOf(filters)));
      void search();
    }, TYPING_PAUSE);
  });
  await search();
  return [filters, summary, results];
}

/** @param {Agent} agent */
function card(agent) {
  const { beamId, displayName, description, capabilities } = agent;
  const name = h("h2", { class: "clip" }, h("a", { href: agentAddress(beamId) }, displayName));
  const chips = capabilities
    .slice(0, CAPABILITIES_SHOWN)
    .map((name) => h("span", { class: "chip clip" }, name));
  return h(
    "li",
    { class: "card" },
    h(
      "header",
      {},
      avatar(beamId, displayName),
      h("div", {}, name, h("p", { class: "mono muted clip" }, beamId)),
    ),
    h(
      "p",
      { class: "card-description" },
      description ?? h("span", { class: "muted" }, "No description."),
    ),
    h("div", { class: "chips" }, privacy(agent), sealing(agent), verifiedDomain(agent), chips),
    h("footer", {}, presence(agent), trustMeter(agent.trustScore)),
  );
}

/** @param {string} typed */
function lookUpOffer(typed) {
  if (!ADDRESS.test(typed) || BEAM_ID_SO_FAR.test(typed)) return null;
  const link = h("a", { href: agentAddress(typed) }, `Look up ${typed}`);
  return notice("accent", "That is an address, and search covers only this directory. ", link);
}

function nothingFound() {
  const text =
    "Try other words for what you need, or a part of a name or an ID. A capability or an organisation must match whole.";
  const reset = h("a", { class: "button", href: "/" }, "Show all agents");
  return emptyState({ icon: "search", title: "No agent matches", text }, reset);
}
