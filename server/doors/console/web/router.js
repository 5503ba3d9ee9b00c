// Shows the page that the address names, and follows links without reloading.

import { drawMasthead, withMenu } from "./frame.js";
import { Refusal } from "./lib/api.js";
import { byId, h } from "./lib/dom.js";
import { sentence } from "./lib/format.js";
import { navigate, onNavigate } from "./lib/navigation.js";
import { currentAddress, currentPath, inDirectory } from "./lib/root.js";
import { session } from "./lib/session.js";
import { signInView } from "./pages/sign-in.js";
import { findPage } from "./sitemap.js";
import { action } from "./ui/forms.js";
import { emptyState } from "./ui/panels.js";

const main = byId("page");
let currentVisit = new AbortController();
let shownAddress = "";

export function startRouter() {
  // The page's own links are relative, and would lead elsewhere once the address has changed.
  for (const link of document.querySelectorAll("a.brand, link[rel=icon]")) {
    link.setAttribute("href", new URL(link.getAttribute("href") ?? "", location.href).pathname);
  }
  document.addEventListener("click", followLink);
  addEventListener("popstate", () => {
    // A jump to an anchor fires this too.
    if (currentAddress() !== shownAddress) void show();
  });
  onNavigate(async ({ moved, redraw }) => {
    if (redraw) await show();
    else shownAddress = currentAddress();
    if (moved) scrollTo(0, 0);
  });
  void show();
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (!link || modified || link.hasAttribute("target")) return;
  // From the attribute, since a link in a drawing has none of the usual properties.
  const { origin, pathname, search, hash } = new URL(
    link.getAttribute("href") ?? "",
    location.href,
  );
  const path = origin === location.origin && inDirectory(pathname);
  if (hash || !path || !findPage(path)) return;
  event.preventDefault();
  navigate(path + search);
}

async function show() {
  currentVisit.abort();
  const { signal } = (currentVisit = new AbortController());
  const isFirst = shownAddress === "";
  shownAddress = currentAddress();

  const found = findPage(currentPath());
  drawMasthead(found?.section);
  main.ariaBusy = "true";
  const view = await viewOf(found, signal).catch(failureView);
  if (signal.aborted) return;

  document.title = `${view.title} · Beam Directory`;
  const role = found?.section.role;
  main.replaceChildren(
    role && session[role] ? withMenu(found.section, view.content) : view.content,
  );
  main.ariaBusy = null;
  main
    .querySelector(".menu [aria-current]")
    ?.scrollIntoView({ block: "nearest", inline: "center" });
  if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  if (!isFirst) main.focus({ preventScroll: true });
}

/**
 * @param {ReturnType<typeof findPage>} found
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
async function viewOf(found, signal) {
  if (!found) throw new Refusal(404, "NOT_FOUND", "the console has no page at this address");
  const { section, page, params } = found;
  if (section.role && !session[section.role]) return signInView(section.role);
  const { default: draw } = await page.load();
  return draw({ params, query: new URLSearchParams(location.search), signal });
}

/**
 * @param {Error} error
 * @returns {View}
 */
function failureView(error) {
  const isMissing = error instanceof Refusal && [400, 404].includes(error.status);
  const title = isMissing ? "Not found" : "This page could not be loaded";
  const wayOn = isMissing
    ? h("a", { class: "button", href: "/" }, "Search the directory")
    : action("Try again", () => location.reload());
  const text = sentence(error.message);
  return {
    title,
    content: emptyState({ icon: isMissing ? "search" : "alert", title, text }, wayOn),
  };
}
