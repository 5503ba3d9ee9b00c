import { checkRange } from "../options.js";
import type { Read } from "./http.js";
import type { AgentRecord, FoundAgent } from "./records.js";

const MAX_PAGE = 100;

interface Page {
  agents: (AgentRecord & { relevance?: number })[];
  nextCursor: string | null;
}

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
  /** Only agents that hold a socket, or only those that do not. */
  online?: boolean;
  /** Only agents with all of these words in their profile. */
  words?: string;
  signal?: AbortSignal;
}

/** The best agents but the seeker, whose own profile may well suit its need. */
export async function find(
  read: Read,
  seeker: string,
  need: string,
  { limit = 10, org, capabilities, minTrust, reachable, online, words, signal }: FindOptions,
): Promise<FoundAgent[]> {
  checkRange("limit", limit, 1, Number.MAX_SAFE_INTEGER);
  const query = {
    need,
    q: words,
    org,
    capabilities: capabilities?.join(","),
    minTrustScore: minTrust,
    reachable,
    online,
    limit: Math.min(Math.floor(limit) + 1, MAX_PAGE),
  };
  const found: FoundAgent[] = [];
  let cursor: string | undefined;
  do {
    const request = { path: "/agents/search", query: { ...query, cursor }, signal };
    const page = await read<Page>(request);
    const others = page.agents.filter(({ beamId }) => beamId !== seeker);
    found.push(...others.map((agent) => ({ ...agent, relevance: agent.relevance ?? 0 })));
    cursor = page.nextCursor ?? undefined;
  } while (cursor && found.length < limit);
  return found.slice(0, limit);
}
