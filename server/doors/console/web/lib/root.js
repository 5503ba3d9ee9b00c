// Where the directory is on its host. Pages write addresses as if it were at `/`, and a proxy may
// have put it under a sub-path.

/** Such as `/beam`, or empty. This file is `/console/assets/lib/root.js` below it. */
const SUB_PATH = new URL("../../..", import.meta.url).pathname.slice(0, -1);

export const DIRECTORY_URL = location.origin + SUB_PATH;

/**
 * A page's address as the browser needs it. One that does not begin at the root stays as it is.
 * @param {string} address
 */
export function onHost(address) {
  return /^\/(?!\/)/.test(address) ? SUB_PATH + address : address;
}

/**
 * The other way round, or null if `pathname` is outside the directory.
 * @param {string} pathname
 */
export function inDirectory(pathname) {
  return pathname.startsWith(`${SUB_PATH}/`) ? pathname.slice(SUB_PATH.length) : null;
}

export function currentPath() {
  return inDirectory(location.pathname) ?? "/";
}

export function currentAddress() {
  return currentPath() + location.search;
}
