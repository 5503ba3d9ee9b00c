// Puts names to the Beacon IDs in accords.

import { asVisitor, isRefusal, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { agentAddress } from "../../ui/agent.js";

/** @typedef {{id: string, agent?: {beamId: string, name: string}}} Party */

/**
 * A function that asks once about each ID. A party whose agent is gone, or never came, has none.
 * @param {AbortSignal} signal
 */
export function partyFinder(signal) {
  /** @type {Map<string, Promise<Party>>} */
  const asked = new Map();
  /** @param {string} id */
  async function ask(id) {
    try {
      return { id, agent: await asVisitor.get(path`/beacon/peers/${id}`, { signal }) };
    } catch (error) {
      if (isRefusal(error, 400, 403, 404)) return { id };
      throw error;
    }
  }
  return (/** @type {string} */ id) => {
    const party = asked.get(id) ?? ask(id);
    asked.set(id, party);
    return party;
  };
}

/**
 * The ID stays in sight, since an agent can take any name.
 * @param {Party} party
 */
export function partyLink({ id, agent }) {
  const code = h("code", { class: "whole" }, id);
  if (!agent) return code;
  const href = agentAddress(agent.beamId);
  if (agent.name === id) return h("a", { href }, code);
  return [h("a", { href }, agent.name), " ", h("span", { class: "muted" }, code)];
}
