// Reads a step from its envelope, as leniently as the directory did when it took it. The directory
// does not check the fields of other actions, which could hold anything, so they are not read.

/** The chain covers only so many characters of a challenge, a response or a reason. */
const CHAINED_LENGTH = 100;

/** What Rust trims. JavaScript's own `trim` leaves U+0085. */
const PADDING = /^\p{White_Space}+|\p{White_Space}+$/gu;

/** @type {Map<string, Tone>} */
const SEVERITIES = new Map([
  ["notice", "accent"],
  ["warning", "warning"],
  ["breach", "bad"],
]);

/**
 * An ID or a keyword, which may have been signed with capitals or spaces.
 * @param {unknown} value
 */
export function plain(value) {
  return text(value).replace(PADDING, "").toLowerCase();
}

/**
 * @typedef {object} Step
 * @property {string} action
 * @property {string} party Whom it counts for, who is not always its signer.
 * @property {string} deed What people read.
 * @property {Tone} tone
 * @property {string} [words] What the party said with it.
 * @property {string} [evidence]
 * @property {boolean} [isReply] Whether it is the other party's answer to the step before it.
 * @property {string} answers The signature of the step before it, or empty if it names none.
 * @property {string} [chained] What the hash chain takes in. A proposal adds nothing.
 *
 * @param {AccordEvent} event
 * @returns {Step}
 */
export function readStep({ by, succeeds, envelope }) {
  const [action, answers] = [envelope.action, envelope.answers].map(plain);
  const step = { action, answers, party: succeeds ?? by };
  switch (action) {
    case "propose":
      return { ...step, deed: "Proposed", tone: "accent" };
    case "accept":
      return {
        ...step,
        deed: "Accepted",
        tone: "good",
        isReply: true,
        chained: `accepted_by:${by}`,
      };
    case "pushback": {
      const severity = plain(envelope.severity) || "notice";
      const [words, evidence] = [envelope.challenge, envelope.evidence].map(text);
      const [deed, tone] = [`Pushback (${severity})`, SEVERITIES.get(severity) ?? "bad"];
      const chained = `pushback:${severity}:${cut(words)}`;
      return { ...step, deed, tone, words, evidence, chained };
    }
    case "acknowledge": {
      const isRejected = envelope.accepted === false;
      const [verdict, words] = [isRejected ? "rejected" : "accepted", text(envelope.response)];
      const tone = isRejected ? "warning" : "good";
      const chained = `ack:${verdict}:${cut(words)}`;
      return { ...step, deed: `Pushback ${verdict}`, tone, words, isReply: true, chained };
    }
    case "dissolve": {
      const words = text(envelope.reason);
      const chained = `dissolved:${cut(words)}`;
      return { ...step, deed: "Dissolved", tone: "neutral", words, chained };
    }
    default:
      return { ...step, deed: "An unknown step", tone: "bad" };
  }
}

/** @param {unknown} value */
export function text(value) {
  return typeof value === "string" ? value : "";
}

/** @param {unknown} value */
export function texts(value) {
  return Array.isArray(value) ? value.map(text) : [];
}

/** @param {string} words */
function cut(words) {
  return [...words].slice(0, CHAINED_LENGTH).join("");
}
