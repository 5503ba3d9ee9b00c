// Who may do what to an accord, as protocol/src/beacon/accord/machine.rs has it.

import { plain, readStep } from "./step.js";

/**
 * The steps that each state allows, and where they lead.
 * @type {Record<AccordState, Record<string, AccordState>>}
 */
const MOVES = {
  proposed: { accept: "active", dissolve: "dissolved" },
  active: { pushback: "challenged", dissolve: "dissolved" },
  challenged: { acknowledge: "active", dissolve: "dissolved" },
  dissolved: {},
};

/**
 * Replays the steps, and returns the first fault, if there is one.
 * @param {Accord} accord
 * @returns {{text: string, step?: number} | undefined}
 */
export function replay({ accordId, proposer, peer, events, state: claimed }) {
  const counterparts = new Map([
    [proposer, peer],
    [peer, proposer],
  ]);
  /** @type {AccordState} */
  let state = "proposed";
  for (const [step, event] of events.entries()) {
    const fault = (/** @type {string} */ what) => ({ text: `Step ${step + 1} ${what}.`, step });
    const { action, party, isReply, answers } = readStep(event);
    const { accord_id, peer_agent_id } = event.envelope;
    if (plain(accord_id) !== accordId || plain(peer_agent_id) !== counterparts.get(party))
      return fault("does not belong in this accord");
    if (event.succeeds && action !== "dissolve") return fault("is not one for a newer key to take");
    if (step === 0) {
      if (action === "propose" && party === proposer && party !== peer) continue;
      return fault("is not a proposal from the proposer to another agent");
    }

    const before = events[step - 1];
    if (!Object.hasOwn(MOVES[state], action))
      return fault(`is not allowed while the accord is ${state}`);
    if (isReply && party === before.by) return fault("answers its own party's step");
    if (answers && answers !== plain(before.envelope.sig))
      return fault("was signed in answer to something else");
    state = MOVES[state][action];
  }
  if (state !== claimed) return { text: `The steps leave it ${state}, not ${claimed}.` };
}
