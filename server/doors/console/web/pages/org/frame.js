// What an organisation's pages share: the check of its owner, its heading and its tabs.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { signedInAgent } from "../../lib/session.js";
import { fullScopeView } from "../../ui/identity.js";
import { badge, emptyState, page, viewSwitch } from "../../ui/panels.js";

const TABS = {
  Overview: "",
  Members: "/members",
  Invitations: "/invitations",
  Rules: "/rules",
  Federation: "/federation",
  Calls: "/calls",
};

/** @param {string} name */
export function orgAddress(name) {
  return path`/console/orgs/${name}`;
}

/**
 * @param {Visit} visit
 * @param {{tab: keyof typeof TABS, lead?: string}} heading
 * @param {(org: Org) => Child | Promise<Child>} draw
 * @returns {Promise<View>}
 */
export async function orgPage({ params, signal }, { tab, lead }, draw) {
  const { beamId, scope } = signedInAgent();
  /** @type {Org} */
  const org = await asAgent.get(path`/orgs/${params.name}`, { signal });
  if (org.owner !== beamId) return notOwnedView(org);
  if (scope !== "full") return fullScopeView(org.name);

  const tabs = Object.entries(TABS).map(([name, rest]) => [name, orgAddress(org.name) + rest]);
  const { content } = page(
    { title: org.name, aside: org.private && badge("accent", "Private") },
    h("div", { class: "org-tabs" }, viewSwitch("Organisation", Object.fromEntries(tabs), tab)),
    lead && h("p", { class: "muted" }, lead),
    await draw(org),
  );
  return { title: `${tab} of ${org.name}`, content };
}

/** @param {Org} org */
function notOwnedView({ name, owner }) {
  const text = owner ? `Sign in as ${owner} to manage it.` : "Nobody has claimed it.";
  const wayOn = h("a", { class: "button", href: "/console/orgs" }, "Your organisations");
  return page(
    { title: name },
    emptyState({ icon: "building", title: "You do not own it", text }, wayOn),
  );
}
