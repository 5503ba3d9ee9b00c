// Text that runs from right to left, or steers direction. The console's own words never do.

const RIGHT_TO_LEFT =
  /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const CONTROLS = /\p{Bidi_Control}/gu;

/** @param {string} text */
export function hasOwnDirection(text) {
  return RIGHT_TO_LEFT.test(text) || text.search(CONTROLS) >= 0;
}

/**
 * For a user's words inside a plain string, where no element can set them apart. Their own
 * controls go, since one of them could end the isolation.
 * @param {string} text
 */
export function isolated(text) {
  return hasOwnDirection(text) ? `\u2068${text.replace(CONTROLS, "")}\u2069` : text;
}

/**
 * The same JSON, with each control spelt out so that it cannot reorder its line.
 * @param {string} json
 */
export function escapeControls(json) {
  return json.replace(CONTROLS, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
