// Reads a step from its envelope, as leniently as the directory did when it took it.

/** The chain covers only so many characters of a challenge, a response or a reason. */
const CHAINED_LENGTH = 100;

/**
 * An ID or a keyword, which may have been signed with capitals or spaces.
 * @param {string | undefined} text
 */
export function plain(text) {
  return String(text ?? "")
    .trim()
    .toLowerCase();
}

/**
 * @typedef {object} Step
 * @property {string} deed What people read.
 * @property {Tone} tone
 * @property {string} [words] What the party said with it.
 * @property {string} [chained] What the hash chain takes in. A proposal adds nothing.
 *
 * @param {AccordEvent} event
 * @returns {Step}
 */
export function readStep({ by, envelope }) {
  const { challenge, response, reason } = envelope;
  switch (plain(envelope.action)) {
    case "propose":
      return { deed: "Proposed", tone: "accent" };
    case "accept":
      return { deed: "Accepted", tone: "good", chained: `accepted_by:${by}` };
    case "pushback": {
      const severity = plain(envelope.severity) || "notice";
      const chained = `pushback:${severity}:${cut(challenge)}`;
      return { deed: `Pushback (${severity})`, tone: "warning", words: challenge, chained };
    }
    case "acknowledge": {
      const answer = envelope.accepted === false ? "rejected" : "accepted";
      const chained = `ack:${answer}:${cut(response)}`;
      return { deed: `Pushback ${answer}`, tone: "good", words: response, chained };
    }
    case "dissolve":
      return {
        deed: "Dissolved",
        tone: "neutral",
        words: reason,
        chained: `dissolved:${cut(reason)}`,
      };
    default:
      return { deed: "An unknown step", tone: "bad" };
  }
}

/** @param {string | undefined} words */
function cut(words) {
  return [...(words ?? "")].slice(0, CHAINED_LENGTH).join("");
}
