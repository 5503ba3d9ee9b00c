// The text that a Beacon signature covers: JSON with sorted keys, no spaces and only ASCII.

/**
 * Numbers must have come through `parseExactly` from a text that was canonical already.
 * @param {unknown} value
 * @returns {string}
 */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object" || value === null || JSON.isRawJSON?.(value)) {
    return JSON.stringify(value).replace(/[\x7f-\uffff]/g, escaped);
  }
  const entries = Object.entries(value).sort(([a], [b]) => byCodePoint(a, b));
  return `{${entries.map(([key, item]) => `${canonical(key)}:${canonical(item)}`).join(",")}}`;
}

/** @param {string} unit */
function escaped(unit) {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * JavaScript's own order is by UTF-16 units, which puts an emoji before U+FF5E.
 * @param {string} a
 * @param {string} b
 */
function byCodePoint(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
