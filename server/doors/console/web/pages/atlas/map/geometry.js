// Points, boxes and outlines, and chance that is the same at every visit.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {width: number, height: number}} Box Its point is its top left corner.
 */

/**
 * Numbers from 0 to 1 that follow from `seed` alone.
 * @param {string} seed
 */
export function chance(seed) {
  let state = 0;
  /** @param {number} salt */
  function stir(salt) {
    state = Math.imul(state + salt + 0x3c6ef372, 0x2c1b3c6d);
    state ^= state >>> 15;
  }
  for (const letter of seed) stir(letter.codePointAt(0) ?? 0);
  return () => {
    stir(1);
    stir(2);
    return (state >>> 0) / 2 ** 32;
  };
}

/**
 * A ragged line, made by pushing its middle aside, and then the middle of each half.
 * @param {Point} from
 * @param {Point} to
 * @param {number} roughness How far a middle may move, as a share of the length.
 * @param {() => number} random
 * @returns {Point[]}
 */
export function ragged(from, to, roughness, random) {
  if (distance(from, to) < 7) return [from, to];
  const push = (random() * 2 - 1) * roughness;
  const middle = {
    x: (from.x + to.x) / 2 + (to.y - from.y) * push,
    y: (from.y + to.y) / 2 - (to.x - from.x) * push,
  };
  const firstHalf = ragged(from, middle, roughness, random);
  return [...firstHalf, ...ragged(middle, to, roughness, random).slice(1)];
}

/**
 * @param {Point} a
 * @param {Point} b
 */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/**
 * @param {Point} centre
 * @param {number} width
 * @param {number} [height]
 * @returns {Box}
 */
export function boxAround({ x, y }, width, height = width) {
  return { x: x - width / 2, y: y - height / 2, width, height };
}

/**
 * @param {Point[]} points
 * @returns {Box}
 */
export function boundsOf(points) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

/**
 * @param {Box} box
 * @param {() => number} random
 */
export function somewhereIn(box, random) {
  return { x: box.x + box.width * random(), y: box.y + box.height * random() };
}

/**
 * @param {Box} a
 * @param {Box} b
 */
export function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/**
 * @param {Box} outer
 * @param {Box} inner
 */
export function contains(outer, { x, y, width, height }) {
  const [right, bottom] = [outer.x + outer.width, outer.y + outer.height];
  return x >= outer.x && y >= outer.y && x + width <= right && y + height <= bottom;
}

/**
 * Whether all of `box` lies within an outline whose points are close together.
 * @param {Point[]} outline
 * @param {Box} box
 */
export function encloses(outline, box) {
  const [right, bottom] = [box.x + box.width, box.y + box.height];
  if (outline.some(({ x, y }) => x > box.x && x < right && y > box.y && y < bottom)) return false;
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  // A ray from a point inside crosses the outline an odd number of times.
  const crossings = outline.filter((a, index) => {
    const b = outline[(index + 1) % outline.length];
    return a.y > y !== b.y > y && x < a.x + ((b.x - a.x) * (y - a.y)) / (b.y - a.y);
  });
  return crossings.length % 2 === 1;
}

/** @param {Box} box */
export function viewBoxOf({ x, y, width, height }) {
  return [x, y, width, height].join(" ");
}

/**
 * As the `d` of a path.
 * @param {Point[]} points
 */
export function trace(points) {
  return `M${points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
}
