// The page's elements and its calls to the daemon.

const PATIENCE_MS = 10_000;

/**
 * Strings become text nodes, so nothing that an agent reported is read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string | false)[]} children
 */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child !== false));
  return made;
}

/**
 * @template {HTMLElement} Found
 * @param {string} id
 * @param {new () => Found} type
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new TypeError(`#${id} is no ${type.name}`);
}

/**
 * A POST if there is a body.
 * @template Answer
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Answer>}
 */
export async function call(path, body) {
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, signal: AbortSignal.timeout(PATIENCE_MS) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** @param {string} text Empty for none. */
export function showProblem(text) {
  Object.assign(find("problem", HTMLElement), { textContent: text, hidden: !text });
}

/** @param {Promise<unknown>} work */
export function attempt(work) {
  work.catch((/** @type {Error} */ error) => showProblem(`That did not work: ${error.message}`));
}

/** The second click of a double click would hit whatever has moved under the pointer. */
export function ignoreRepeatedClicks() {
  /** @param {MouseEvent} click */
  const ignore = (click) => {
    if (click.detail < 2 || !(click.target instanceof HTMLButtonElement)) return;
    click.preventDefault();
    click.stopPropagation();
  };
  document.addEventListener("click", ignore, { capture: true });
}
