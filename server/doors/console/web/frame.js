// What surrounds a page: the masthead, and the menu of a section that needs signing in.

import { byId, fill, h } from "./lib/dom.js";
import { currentPath } from "./lib/root.js";
import { session, signOut } from "./lib/session.js";
import { sections } from "./sitemap.js";
import { avatar } from "./ui/agent.js";
import { action } from "./ui/forms.js";
import { icon } from "./ui/icons.js";

/** @typedef {import("./sitemap.js").Section} Section */

/** @param {Section} [current] */
export function drawMasthead(current) {
  const links = sections.map((section) =>
    h(
      "a",
      { href: section.pages[0].path, "aria-current": section === current && "true" },
      section.label,
    ),
  );
  fill(byId("sections"), links);
  fill(
    byId("visitor"),
    visitor(current?.role ?? (session.operator && !session.agent ? "operator" : "agent")),
  );
}

/** @param {Role} role */
function visitor(role) {
  if (!session[role]) {
    return (
      role === "agent" && [
        h("a", { class: "button small if-wide", href: "/console/new" }, "Make an agent"),
        h("a", { class: "button small", href: "/console/account" }, "Sign in"),
      ]
    );
  }
  const name = (role === "agent" && session.agent?.beamId) || "operator";
  return [
    avatar(name, name),
    h("span", { class: "visitor-name" }, name),
    action("Sign out", () => signOut(role), "small"),
  ];
}

/**
 * @param {Section} section
 * @param {Node} content
 */
export function withMenu(section, content) {
  const links = section.pages.map(
    (page) =>
      page.label &&
      h(
        "a",
        { href: page.path, "aria-current": currentPath().startsWith(page.path) && "page" },
        page.icon && icon(page.icon),
        page.label,
      ),
  );
  const menu = h("nav", { class: "menu", "aria-label": section.label }, links);
  return h("div", { class: "with-menu" }, menu, content);
}
