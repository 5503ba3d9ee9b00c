// The front page: every listed agent, searched as you type.

import { asVisitor, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number, plural } from "../lib/format.js";
import { remember } from "../lib/navigation.js";
import { DIRECTORY_URL } from "../lib/root.js";
import { ECHO, agentAddress, avatar, presence, trustMeter, verifiedDomain } from "../ui/agent.js";
import { codeBlock } from "../ui/code.js";
import { input, select, valuesOf } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { paged, source } from "../ui/lists.js";
import { emptyState, facts, notice, page, panel } from "../ui/panels.js";

const PAGE_SIZE = 24;
const TYPING_PAUSE = 120;
/** A card has one line for them, and hides those that do not fit. */
const CAPABILITIES_SHOWN = 6;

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
    Agents: number(stats.totalAgents),
    Verified: number(stats.verifiedAgents),
    Online: number(stats.reachableAgents),
    Intents: number(stats.intentsProcessed),
  };
  const lead = "Each has an address, a signing key and a trust score that it had to earn.";
  const words = h("div", {}, h("h1", {}, "Find an agent"), h("p", { class: "muted" }, lead));
  return h("header", { class: "introduction" }, words, facts(figures, "figures"));
}

function firstSteps() {
  const steps = [
    {
      title: "Make an identity",
      lead: "An address and a private key, in a file that stays with you.",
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
  const items = steps.map((step) => h("li", {}, panel(step, codeBlock(step.command))));
  const lead = "The directory is running. Its first agent is three steps away.";
  const view = page({ title: "No agents yet", lead }, h("ol", { class: "steps" }, items));
  view.content.classList.add("first-steps");
  return view;
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
async function finder(query, signal) {
  const filters = filterForm(query, signal);
  const results = h("div");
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
    const cards = h("ul", { class: "cards", "aria-label": "Agents" });
    const found = await paged(
      source(asVisitor, "/agents/search", "agents", options),
      cards,
      card,
    ).catch((error) => notice("bad", error.message));
    if (stop.aborted) return;
    fill(results, found ?? nothingFound());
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

/**
 * The fields have the names of the API's parameters, and so does the page's address.
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
function filterForm(query, signal) {
  const words = input("need", {
    type: "search",
    // Older bookmarks have `q`.
    value: query.get("need") ?? query.get("q"),
    maxlength: 500,
    placeholder: "What you need, a name or an address",
    "aria-label": "Search agents",
    "aria-keyshortcuts": "/",
  });
  /** @param {KeyboardEvent} event */
  const focusOnSlash = (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    words.focus();
  };
  addEventListener("keydown", focusOnSlash, { signal });

  const levels = { "": "Any trust", 0.45: "Trust 0.45 or more", 0.8: "Trust 0.80 or more" };
  const trust = select("minTrustScore", levels, query.get("minTrustScore"));
  trust.ariaLabel = "Least trust";
  const toggles = [
    toggle("reachable", "true", "Online", query.get("reachable") === "true"),
    // These two come from links on an agent's page.
    ["capabilities", "org"].map((name) => {
      const value = query.get(name);
      return value && toggle(name, value, value, true);
    }),
  ];
  const box = h(
    "div",
    { class: "search-box" },
    icon("search"),
    words,
    h("kbd", { "aria-hidden": "true" }, "/"),
  );
  return h("form", { class: "filters", role: "search" }, box, trust, toggles);
}

/**
 * @param {string} name
 * @param {string} value
 * @param {string} label
 * @param {boolean} checked
 */
function toggle(name, value, label, checked) {
  const box = h("input", { type: "checkbox", name, value, checked });
  return h("label", { class: "toggle" }, box, h("span", { class: "clip" }, label));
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
    h("div", { class: "chips" }, verifiedDomain(agent), chips),
    h("footer", {}, presence(agent), trustMeter(agent.trustScore)),
  );
}

function nothingFound() {
  const text = "Try other words for what you need, or a part of a name or an address.";
  const reset = h("a", { class: "button", href: "/" }, "Show all agents");
  return emptyState({ icon: "search", title: "No agent matches", text }, reset);
}
