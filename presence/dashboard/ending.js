// Ending activities. Freeing a lease lets others in, so the user confirms that first.

import { fetchOverview, refresh } from "./follow.js";
import { call, element, find } from "./page.js";

const dialog = find("confirm", HTMLDialogElement);

/** @param {Activity} activity */
export async function end(activity) {
  if (await mayEnd([activity])) await call("/report", { id: activity.id, state: "done" });
  refresh();
}

export async function clearAll() {
  // Not the rows on the page, which may lack the newest lease.
  const activities = (await fetchOverview()).rows.map((row) => row.activity);
  const own = activities.filter((activity) => activity.machine === undefined);
  if (await mayEnd(own)) await call("/clear", {});
  refresh();
}

/** @param {Activity[]} activities */
async function mayEnd(activities) {
  const leases = activities.filter((activity) => activity.exclusive);
  if (leases.length === 0) return true;
  find("confirm-leases", HTMLElement).replaceChildren(...leases.map(describe));
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  return dialog.returnValue === "end";
}

/** @param {Activity} lease */
function describe({ actorLabel, action, target }) {
  return element("p", "", element("b", "", actorLabel), ` ${action} `, element("code", "", target));
}
