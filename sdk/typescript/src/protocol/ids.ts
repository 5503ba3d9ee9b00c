// The names of agents: a Beam ID within one directory, and an address at any.

import { BeamError } from "../errors.js";

const BEAM_ID = /^[a-z0-9_-]{1,63}@([a-z0-9_-]{1,63}\.)?beam\.directory$/i;
const ADDRESS = /^[a-z0-9_-]{1,63}@(?=.{1,58}$)([a-z0-9][a-z0-9-]*\.)+[a-z0-9][a-z0-9-]*$/i;
/** The end of a Beam ID, or of an IP address. */
const NO_DOMAIN = /[@.]beam\.directory$|\.\d+$/i;
const STAND_IN = /^([^@]+)@via--([^.]+)\.beam\.directory$/;

const ID_RULE =
  "agent@org.beam.directory or agent@beam.directory, " +
  "with 1 to 63 of a-z, 0-9, _ and - in each name";

/** The ID as the directory spells it: trimmed and in lower case. */
export function parseId(text: string): string {
  const id = String(text).trim();
  if (BEAM_ID.test(id)) return id.toLowerCase();
  throw new BeamError("INVALID_ID", `${JSON.stringify(id)} is no Beam ID: write ${ID_RULE}`);
}

/** The same for a Beam ID or an address. */
export function parseName(text: string): string {
  const name = String(text).trim();
  if (BEAM_ID.test(name)) return name.toLowerCase();
  const address = name.replace(/\.$/, "");
  if (isAddress(address)) return address.toLowerCase();
  throw new BeamError(
    "INVALID_ID",
    `${JSON.stringify(name)} is no Beam ID or address: write ${ID_RULE}; ` +
      "or agent@example.com, with a domain of up to 58 of a-z, 0-9, - and .",
  );
}

export function isAddress(name: string): boolean {
  return ADDRESS.test(name) && !NO_DOMAIN.test(name);
}

/** The address that `id` stands in for, if it is the ID that a remote agent has here. */
export function addressBehind(id: string): string | undefined {
  const [, agent, domain] = STAND_IN.exec(id) ?? [];
  const address = `${agent}@${domain?.replaceAll("_", ".")}`;
  return agent && isAddress(address) ? address : undefined;
}

/** The name under which an agent is pinned: for a stand-in, its address. */
export function pinnedName(name: string): string {
  return addressBehind(name) ?? name;
}

/** Whether the two have the same before the `@`. */
export function haveSameAgent(one: string, other: string): boolean {
  return one.split("@")[0] === other.split("@")[0];
}

/** Whether `id` can be the agent `name` at its own directory. An address names no org. */
export function canBe(id: string, name: string): boolean {
  return isAddress(name) ? haveSameAgent(id, name) : id === name;
}
