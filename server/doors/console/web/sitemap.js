// Every page, and where it stands in the navigation. A page is fetched when it is first opened.

/**
 * @typedef {object} Page
 * @property {string} path A part that starts with `:` is handed to the page by that name.
 * @property {() => Promise<{default: (visit: Visit) => View | Promise<View>}>} load
 * @property {string} [label] Puts it in its section's menu.
 * @property {import("./ui/icons.js").IconName} [icon]
 *
 * @typedef {object} Section
 * @property {string} label
 * @property {Role} [role] Who must be signed in.
 * @property {Page[]} pages The first is the section's front page.
 */

/** @type {Section[]} */
export const sections = [
  {
    label: "Directory",
    pages: [
      { path: "/", load: () => import("./pages/directory.js") },
      { path: "/console/agents/:id", load: () => import("./pages/agent/overview.js") },
      { path: "/console/new", load: () => import("./pages/new-agent.js") },
    ],
  },
  {
    label: "Atlas",
    pages: [
      { path: "/console/atlas", load: () => import("./pages/atlas/overview.js") },
      { path: "/console/atlas/city", load: () => import("./pages/atlas/city.js") },
      { path: "/console/atlas/agents/:id", load: () => import("./pages/atlas/estimate.js") },
    ],
  },
  {
    label: "Social",
    pages: [
      { path: "/console/maydays", load: () => import("./pages/social/maydays.js") },
      { path: "/console/accords", load: () => import("./pages/social/accords.js") },
      { path: "/console/accords/:accordId", load: () => import("./pages/social/accord.js") },
    ],
  },
  {
    label: "My agent",
    role: "agent",
    pages: [
      entry("/console/account", "Profile", "person", () => import("./pages/account/profile.js")),
      entry("/console/domain", "Domain", "globe", () => import("./pages/account/domain.js")),
      entry("/console/rules", "Rules", "shield", () => import("./pages/account/rules.js")),
      entry("/console/keys", "Keys", "key", () => import("./pages/account/keys.js")),
      entry("/console/webhook", "Webhook", "hook", () => import("./pages/account/webhook.js")),
      entry("/console/mailbox", "Mailbox", "tray", () => import("./pages/account/mailbox.js")),
      entry("/console/intents", "Intents", "exchange", () => import("./pages/account/intents.js")),
      entry("/console/send", "Send", "send", () => import("./pages/account/send.js")),
      { path: "/console/intents/:nonce", load: () => import("./pages/account/timeline.js") },
      entry("/console/orgs", "Organisation", "building", () => import("./pages/org/claim.js")),
      { path: "/console/orgs/:name", load: () => import("./pages/org/overview.js") },
      { path: "/console/orgs/:name/members", load: () => import("./pages/org/members.js") },
      { path: "/console/orgs/:name/invitations", load: () => import("./pages/org/invitations.js") },
      { path: "/console/orgs/:name/rules", load: () => import("./pages/org/rules.js") },
      { path: "/console/orgs/:name/federation", load: () => import("./pages/org/federation.js") },
      { path: "/console/orgs/:name/calls", load: () => import("./pages/org/calls.js") },
    ],
  },
  {
    label: "Operator",
    role: "operator",
    pages: [
      entry("/console/traffic", "Traffic", "pulse", () => import("./pages/operator/traffic.js")),
      entry("/console/calls", "Calls", "exchange", () => import("./pages/operator/calls.js")),
      entry(
        "/console/connected",
        "Connected",
        "plug",
        () => import("./pages/operator/connected.js"),
      ),
      entry(
        "/console/claims",
        "Organisations",
        "building",
        () => import("./pages/operator/claims.js"),
      ),
      entry(
        "/console/invitations",
        "Invitations",
        "ticket",
        () => import("./pages/operator/invitations.js"),
      ),
      entry("/console/peers", "Peers", "globe", () => import("./pages/operator/peers.js")),
      entry("/console/reports", "Reports", "flag", () => import("./pages/operator/reports.js")),
      entry(
        "/console/suspension",
        "Suspension",
        "ban",
        () => import("./pages/operator/suspension.js"),
      ),
      entry("/console/audit", "Audit log", "list", () => import("./pages/operator/audit.js")),
    ],
  },
  {
    label: "API",
    pages: [
      { path: "/console/api", load: () => import("./pages/reference/index.js") },
      {
        path: "/console/api/routes/:operationId",
        load: () => import("./pages/reference/route.js"),
      },
      { path: "/console/api/schemas/:name", load: () => import("./pages/reference/schema.js") },
    ],
  },
];

/**
 * @param {string} path
 * @param {string} label
 * @param {Page["icon"]} icon
 * @param {Page["load"]} load
 * @returns {Page}
 */
function entry(path, label, icon, load) {
  return { path, label, icon, load };
}

/** @param {string} path */
export function findPage(path) {
  for (const section of sections) {
    for (const page of section.pages) {
      const params = match(page.path, path);
      if (params) return { section, page, params };
    }
  }
  return null;
}

/**
 * @param {string} pattern
 * @param {string} path
 */
function match(pattern, path) {
  const [wanted, given] = [pattern, path].map((text) => text.split("/").filter(Boolean));
  if (wanted.length !== given.length) return null;
  /** @type {Record<string, string>} */
  const params = {};
  for (const [index, part] of wanted.entries()) {
    if (part.startsWith(":")) params[part.slice(1)] = decode(given[index]);
    else if (part !== given[index]) return null;
  }
  return params;
}

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    // The page says what is wrong with it.
    return part;
  }
}
