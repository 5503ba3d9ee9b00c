// Shows the page that the address names, and follows links without reloading.

import { drawMasthead, withMenu } from "./frame.js";
import { Refusal, isRefusal } from "./lib/api.js";
import { isolated } from "./lib/direction.js";
import { byId, h } from "./lib/dom.js";
import { sentence } from "./lib/format.js";
import { explain } from "./lib/messages.js";
import { navigate, onNavigate, redraw } from "./lib/navigation.js";
import { restoreFocus, restoreScroll, trackPlace } from "./lib/place.js";
import { currentAddress, currentPath, inDirectory } from "./lib/root.js";
import { loadSession, session, sessionChanges } from "./lib/session.js";
import { signInView } from "./pages/sign-in.js";
import { findPage } from "./sitemap.js";
import { closeDialogs } from "./ui/dialog.js";
import { holdClicks, ignoreSecondClicks } from "./ui/double-click.js";
import { action } from "./ui/forms.js";
import { emptyState } from "./ui/panels.js";

/** A page's script did not arrive. A browser asks for it again only after a reload. */
class MissingScript extends Error {}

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
    if (currentAddress() === shownAddress) restoreScroll();
    else void show();
  });
  onNavigate(async (change) => {
    if (change === "renamed") shownAddress = currentAddress();
    else await show(change === "redrawn");
  });
  sessionChanges.addEventListener("change", closeDialogs);
  ignoreSecondClicks();
  trackPlace(main);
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

async function show(isRedraw = false) {
  currentVisit.abort();
  const { signal } = (currentVisit = new AbortController());
  const isFirst = shownAddress === "";
  if (currentAddress() !== shownAddress) closeDialogs();
  shownAddress = currentAddress();

  const found = findPage(currentPath());
  drawMasthead(found?.section);
  main.ariaBusy = "true";
  const view = await viewOf(found, signal).catch(failureView);
  if (signal.aborted) return;

  document.title = `${isolated(view.title)} · Beam Directory`;
  const role = found?.section.role;
  main.replaceChildren(
    role && session[role] ? withMenu(found.section, view.content) : view.content,
  );
  main.ariaBusy = null;
  main
    .querySelector(".menu [aria-current]")
    ?.scrollIntoView({ block: "nearest", inline: "center" });
  restoreScroll();
  if (isRedraw) holdClicks(main);
  if (!isFirst) restoreFocus(main);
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
  const { default: draw } = await page.load().catch((cause) => {
    throw new MissingScript("the directory does not answer", { cause });
  });
  return draw({ params, query: new URLSearchParams(location.search), signal });
}

/**
 * @param {Error} error
 * @returns {View}
 */
function failureView(error) {
  const isMissing = isRefusal(error, 400, 404);
  const title = isMissing ? "Not found" : "This page could not be loaded";
  const wayOn = isMissing
    ? h("a", { class: "button", href: "/" }, "Search the directory")
    : action("Try again", () => tryAgain(error));
  const text = sentence(explain(error));
  return {
    title,
    content: emptyState({ icon: isMissing ? "search" : "alert", title, text }, wayOn),
  };
}

/** @param {Error} error Why the page could not be loaded. */
async function tryAgain(error) {
  // First, since a reload that fails would leave the browser's own page in place of this one.
  await loadSession();
  if (error instanceof MissingScript) location.reload();
  else redraw();
}
