// The small ways in which an agent appears on any page.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { score } from "../lib/format.js";
import { icon } from "./icons.js";
import { badge } from "./panels.js";

export const ECHO = "echo@beam.directory";

/** @param {string} name A Beam ID or an address. */
export function agentAddress(name) {
  return path`/console/agents/${name}`;
}

/** @param {string} name A Beam ID or an address. */
export function agentLink(name) {
  return h("a", { class: "mono whole", href: agentAddress(name) }, name);
}

/**
 * Initials on a colour that follows from the ID. An agent's own logo is never shown: fetching it
 * would tell its host who is looking.
 * @param {string} beamId
 * @param {string} name
 */
export function avatar(beamId, name) {
  const hue = [...beamId].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 359, 0);
  const words = name.split("@")[0].match(/[\p{L}\p{N}]+/gu) ?? [beamId];
  const initials = words.slice(0, 2).map(([letter]) => letter.toUpperCase());
  return h("span", { class: "avatar", "--hue": hue, "aria-hidden": "true" }, initials.join(""));
}

/** @param {Agent} agent */
export function presence(agent) {
  /** @type {(tone: Tone, text: string) => HTMLElement} */
  const state = (tone, text) => h("span", { class: `presence ${tone}` }, text);
  if (agent.suspended) return state("bad", "Suspended");
  if (agent.beamId === ECHO) return state("good", "Online");
  if (agent.reachableBy) return state("good", `Online by ${agent.reachableBy}`);
  if (agent.unprovenSocket) return state("warning", "Unproven socket");
  // Another directory may keep that to itself.
  return agent.remote ? null : state("neutral", "Offline");
}

/** @param {Agent} agent */
export function verifiedDomain({ domain }) {
  if (!domain) return null;
  const explanation = h("span", { class: "unseen" }, "Verified domain ");
  return badge("accent", icon("verified"), explanation, h("span", { class: "clip" }, domain));
}

/** @param {Agent} agent */
export function privacy(agent) {
  return agent.private && badge("neutral", icon("lock"), "Private");
}

/** @param {Agent} agent */
export function remoteness(agent) {
  return agent.remote && badge("neutral", icon("globe"), "At another directory");
}

/** @param {Agent} agent */
export function sealing(agent) {
  return agent.encryptionKey && badge("accent", icon("lock"), "Sealed");
}

/** @param {number} trust */
export function trustMeter(trust) {
  const bar = h("span", { class: "meter", "--share": trust, "aria-hidden": "true" });
  return h("span", { class: "trust" }, "Trust", bar, h("b", {}, score(trust)));
}

/**
 * A link to an address that an agent gave, if it is one of the web's.
 * @param {string | null} address
 */
export function outsideLink(address) {
  if (!address || !/^https?:\/\//i.test(address)) return address;
  return h(
    "a",
    { href: address, target: "_blank", rel: "noopener noreferrer nofollow ugc" },
    address,
  );
}
