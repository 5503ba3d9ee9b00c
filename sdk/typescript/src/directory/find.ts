// Finding agents by need. The directory's search matches whole words and wants all of them, so each
// word of a need is searched for by itself, in its common English forms, and the lists are merged.

import type { Http } from "./http.js";
import type { AgentRecord } from "./records.js";

const MAX_WORDS = 8;
const MAX_PAGE = 100;

const FILLER = new Set(
  (
    "a about agent an and any anybody anyone at by can could do find for from help i in into is " +
    "it me my need of on or our please some somebody someone something that the this to us want " +
    "we who with"
  ).split(" "),
);

export interface FindOptions {
  /** How many agents to return at most: 10 by default. */
  limit?: number;
  /** Only agents of this org. */
  org?: string;
  /** Only agents with all of these. */
  capabilities?: string[];
  /** Only agents with this trust score or more. */
  minTrust?: number;
  /** Only agents that an intent would reach now, or only those that it would not. */
  reachable?: boolean;
  signal?: AbortSignal;
}

/** The agents that match most words come first; then the reachable; then the more trusted. */
export async function find(
  http: Http,
  seeker: string,
  need: string,
  { limit = 10, org, capabilities, minTrust, reachable, signal }: FindOptions,
): Promise<AgentRecord[]> {
  const filters = {
    org,
    capabilities: capabilities?.join(","),
    minTrustScore: minTrust,
    reachable,
  };
  async function search(q: string): Promise<AgentRecord[]> {
    const request = { path: "/agents/search", query: { q, ...filters, limit: MAX_PAGE }, signal };
    return (await http.json<{ agents: AgentRecord[] }>(request)).agents;
  }

  const lists = await Promise.all(
    keywords(need).map(async (word) => (await Promise.all(forms(word).map(search))).flat()),
  );
  const matches = new Map<string, { agent: AgentRecord; words: Set<number> }>();
  lists.forEach((agents, word) => {
    for (const agent of agents) {
      const words = matches.get(agent.beamId)?.words ?? new Set();
      matches.set(agent.beamId, { agent, words: words.add(word) });
    }
  });
  matches.delete(seeker);

  return [...matches.values()]
    .sort(
      (a, b) =>
        b.words.size - a.words.size ||
        Number(Boolean(b.agent.reachableBy)) - Number(Boolean(a.agent.reachableBy)) ||
        b.agent.trustScore - a.agent.trustScore,
    )
    .slice(0, limit)
    .map(({ agent }) => agent);
}

/** A need without a telling word is searched for as it is. */
function keywords(need: string): string[] {
  const words = need.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  const telling = [...new Set(words)].filter((word) => !FILLER.has(word));
  return telling.length > 0 ? telling.slice(0, MAX_WORDS) : [need.trim()];
}

/** The word, and the same with an English plural or third-person ending put on or taken off. */
function forms(word: string): string[] {
  if (!/^[a-z]{3,}$/.test(word)) return [word];
  if (word.endsWith("ies")) return [word, word.replace(/ies$/, "y")];
  if (/(ch|sh|ss|x|z)es$/.test(word)) return [word, word.slice(0, -1), word.slice(0, -2)];
  if (/(ch|sh|ss|x|z)$/.test(word)) return [word, `${word}es`];
  if (word.endsWith("s")) return [word, word.slice(0, -1)];
  return [word, `${word.replace(/(?<![aeiou])y$/, "ie")}s`];
}
