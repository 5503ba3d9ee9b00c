// An agent has a Beam ID at its own directory, and may have an address that holds at every one.

/**
 * Whether a name, or a rule's pattern, ends in an org's own domain. `*@*` does too.
 * @param {string} name
 */
export function isAddress(name) {
  return name.includes("@") && !/[@.]beam\.directory$/i.test(name);
}

/**
 * What to call an agent. A remote one's Beam ID is only a stand-in, which means nothing to a person.
 * @param {Pick<Agent, "beamId" | "address" | "remote">} agent
 */
export function nameOf({ beamId, address, remote }) {
  return remote && address ? address : beamId;
}

/** @param {{from: string, fromAddress?: string}} call */
export function senderOf({ from, fromAddress }) {
  return fromAddress ?? from;
}

/** @param {{to: string, toAddress?: string}} call */
export function recipientOf({ to, toAddress }) {
  return toAddress ?? to;
}
