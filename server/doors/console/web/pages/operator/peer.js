// One domain at another directory: its standing, its pin, its queue, and the operator's say over it.

import { asOperator, path, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { exactTime, plural, relativeTime } from "../../lib/format.js";
import { ask } from "../../ui/dialog.js";
import { action } from "../../ui/forms.js";
import { badge, facts, notice, panel } from "../../ui/panels.js";

/** @type {Record<NonNullable<Peer["effect"]>, {verb: string, state: string, tone: Tone, text: string}>} */
const EFFECTS = {
  allow: {
    verb: "Allow",
    state: "Allowed",
    tone: "good",
    text: "This directory deals with it, in either mode. Its agents still need a rule that lets them in.",
  },
  deny: {
    verb: "Deny",
    state: "Denied",
    tone: "bad",
    text: "Nothing more goes to it or comes from it, nor from the names under it. Mail that waits for it fails.",
  },
};

const PINNED_BY = { dns: "From its record in DNS", operator: "By you, so DNS is not asked" };

/**
 * Without a URL and a key, its pin stays as it is.
 * @param {string} domain
 * @param {{effect: string, url?: string | null, key?: string | null}} terms
 * @returns {Promise<Peer>}
 */
export function setPeer(domain, terms) {
  return asOperator.call("PUT", path`/admin/peers/${domain}`, terms);
}

/** @param {Peer} peer */
export function peerPanel(peer) {
  const { domain, effect, proposed, recordMissingSince } = peer;
  const history = withQuery("/console/audit", { subject: domain });
  const aside = [
    h("a", { class: "button small", href: history }, "History"),
    effect !== "allow" && effectButton(domain, "allow"),
    effect !== "deny" && effectButton(domain, "deny"),
    action("Forget", () => askToForget(peer), "small"),
  ];
  return panel(
    { title: domain, aside },
    facts(particulars(peer), "facts side-by-side"),
    recordMissingSince &&
      notice("warning", "Its record went missing from DNS ", relativeTime(recordMissingSince), "."),
    proposed && proposal(peer, proposed),
  );
}

/** @param {Peer} peer */
function particulars(peer) {
  const { effect, url, key, pinnedBy } = peer;
  const { waiting, oldestWaitingAt, retryAt, lastError, lastErrorAt } = peer;
  return {
    Standing: effect
      ? badge(EFFECTS[effect].tone, EFFECTS[effect].state)
      : badge("neutral", "Neither allowed nor denied"),
    Pinned: pinnedBy ? PINNED_BY[pinnedBy] : "Not yet",
    URL: url && h("code", {}, url),
    Key: key && h("code", {}, key),
    Queue: [
      waiting > 0 ? plural(waiting, "message") : "Empty",
      when("The oldest was queued ", oldestWaitingAt),
      waiting > 0 &&
        retryAt &&
        h("small", { class: "muted line" }, "Next try: ", exactTime(retryAt)),
    ],
    // It may hold the peer's own words.
    "Last error": lastError && [h("p", {}, lastError), when("", lastErrorAt)],
  };
}

/**
 * @param {string} words
 * @param {string | null} time
 */
function when(words, time) {
  return time && h("small", { class: "muted line" }, words, relativeTime(time));
}

/**
 * @param {Peer} peer
 * @param {ProposedPin} proposed
 */
function proposal({ domain, effect }, { url, key, since, acceptedAt }) {
  const askToAccept = () =>
    ask({
      title: `Accept the new pin of ${domain}?`,
      text: [
        "Whoever holds this key at this URL then speaks for the domain and gets its mail, so check both with its operator.",
        !effect && " This also allows the domain.",
      ],
      submit: "Accept",
      // Only what is shown here, whatever DNS may say by now.
      onSubmit: () => setPeer(domain, { effect: effect ?? "allow", url, key }),
      done: "The new pin is accepted.",
    });
  return [
    notice(
      "warning",
      ["DNS began to show another URL or key ", relativeTime(since), ", which the pinned key"],
      [" has not signed for. If it stays, it is accepted ", relativeTime(acceptedAt), "."],
    ),
    facts({ "New URL": h("code", {}, url), "New key": h("code", {}, key) }, "facts side-by-side"),
    h("div", {}, action("Accept it now", askToAccept, "small")),
  ];
}

/**
 * @param {string} domain
 * @param {keyof typeof EFFECTS} effect
 */
function effectButton(domain, effect) {
  const { verb, state, text } = EFFECTS[effect];
  const askFirst = () =>
    ask({
      title: `${verb} ${domain}?`,
      text,
      submit: verb,
      look: effect === "allow" ? "primary" : "danger",
      onSubmit: () => setPeer(domain, { effect }),
      done: `${domain} is ${state.toLowerCase()}.`,
    });
  return action(verb, askFirst, "small");
}

/** @param {Peer} peer */
function askToForget({ domain, effect }) {
  ask({
    title: `Forget ${domain}?`,
    text: [
      "Its pin goes, so the next contact trusts whatever DNS then shows.",
      effect && ` It is no longer ${EFFECTS[effect].state.toLowerCase()}.`,
    ],
    submit: "Forget",
    onSubmit: () => asOperator.delete(path`/admin/peers/${domain}`),
    done: `${domain} is forgotten.`,
  });
}
