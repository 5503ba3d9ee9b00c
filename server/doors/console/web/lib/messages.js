// Turns the API's refusals, which are written for programmers, into words for a person at a form.

/** @type {[RegExp, string][]} */
const REWORDINGS = [
  [/^this (intent|result) is not acceptable: /, ""],
  [/^bad query parameter /, ""],
  [/,? or (a signed )?(GET|POST|PUT|PATCH|DELETE) \/\S*/, ""],
];

/** A field's name as a refusal begins with it: `name: …`, `name[2]: …` or "`name` …". */
const LEADING_FIELD = /^(?:(\w+)(?:\[(\d+)\])?:|`(\w+)`)/;

/** A field's name further on, in backticks or in camel case. */
const FIELD = /`(\w+)`|\b[a-z]+[A-Z]\w*/g;

/**
 * @param {Error} error
 * @param {Map<string, string>} [labels] What the form calls each field of the API.
 */
export function explain(error, labels = new Map()) {
  const named = reworded(error).replace(LEADING_FIELD, (whole, plain, index, quoted) => {
    const label = labels.get(plain ?? quoted);
    if (!label) return whole;
    return index ? `${label}, entry ${Number(index) + 1}:` : plain ? `${label}:` : `“${label}”`;
  });
  return named.replace(FIELD, (whole, quoted) => {
    const label = labels.get(quoted ?? whole);
    return label ? `“${label}”` : (quoted ?? whole);
  });
}

/**
 * The name of the field that a refusal is about, if it is about one.
 * @param {Error} error
 */
export function fieldAtFault(error) {
  const [, plain, , quoted] = LEADING_FIELD.exec(reworded(error)) ?? [];
  return plain ?? quoted;
}

/**
 * Whether work ended only because the visitor left its page, or declined it.
 * @param {Error} error
 */
export function wasAbandoned(error) {
  return error.name === "AbortError";
}

/** @param {Error} error */
function reworded({ message }) {
  return REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
}
