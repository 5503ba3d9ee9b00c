// Reads /metrics, and works out what happened between two readings.

/** The outcomes of `beam_intents_total` that are no refusal. */
const ACCEPTED = ["ANSWERED", "QUEUED"];

/**
 * @typedef {{name: string, label: string, value: number}} Line `label` is its first label's value.
 * @typedef {{at: number, lines: Line[]}} Reading
 * @typedef {{at: number} & Partial<ReturnType<typeof between>>} Sample Only `at`, if nothing was measured.
 */

/**
 * @param {string} text In the Prometheus text format.
 * @returns {Reading}
 */
export function parseMetrics(text) {
  const found = text.matchAll(/^(\w+)(?:\{\w+="([^"]*)".*\})? (\S+)$/gm);
  const lines = Array.from(found, ([, name, label = "", value]) => ({
    name,
    label,
    value: Number(value),
  }));
  return { at: performance.now(), lines };
}

/**
 * @param {Reading} reading
 * @param {string} name
 * @param {(label: string) => boolean} [matches]
 */
export function total({ lines }, name, matches = () => true) {
  const wanted = lines.filter((line) => line.name === name && matches(line.label));
  return wanted.reduce((sum, line) => sum + line.value, 0);
}

/**
 * The most frequent first.
 * @param {Reading} reading
 */
export function intentOutcomes({ lines }) {
  const outcomes = lines.filter((line) => line.name === "beam_intents_total");
  return outcomes
    .sort((a, b) => b.value - a.value)
    .map((line) => ({ ...line, failed: isFailure(line.label) }));
}

/**
 * Rates per second, and latencies in milliseconds.
 * @param {Reading} earlier
 * @param {Reading} later
 */
export function between(earlier, later) {
  /** @type {(name: string, matches?: (label: string) => boolean) => number} */
  const growth = (name, matches) => total(later, name, matches) - total(earlier, name, matches);
  const seconds = (later.at - earlier.at) / 1000;
  /** @type {(name: string, matches?: (label: string) => boolean) => number | null} */
  const rate = (name, matches) => {
    const grown = growth(name, matches);
    // A counter falls only when the node has restarted, or another one answered.
    return grown < 0 ? null : grown / seconds;
  };
  const buckets = later.lines
    .filter(({ name }) => name === "beam_intent_seconds_bucket")
    .map(({ name, label }) => ({
      upTo: Number(label) * 1000,
      count: growth(name, (other) => other === label),
    }));
  const timed = growth("beam_intent_seconds_count");
  return {
    at: later.at,
    intents: rate("beam_intents_total"),
    requests: rate("beam_http_requests_total"),
    failedIntents: rate("beam_intents_total", isFailure),
    failedResults: rate("beam_failed_results_total"),
    refusedRequests: rate("beam_http_requests_total", (status) => status === "4xx"),
    failedRequests: rate("beam_http_requests_total", (status) => status === "5xx"),
    mean: timed > 0 ? (1000 * growth("beam_intent_seconds_sum")) / timed : null,
    median: quantile(buckets, 0.5),
    slowest: quantile(buckets, 0.99),
  };
}

/** @param {string} outcome */
function isFailure(outcome) {
  return !ACCEPTED.includes(outcome);
}

/**
 * Assumes an even spread within a bucket, as Prometheus does.
 * @param {{upTo: number, count: number}[]} buckets Cumulative. The last has no bound.
 * @param {number} share
 */
function quantile(buckets, share) {
  const rank = share * (buckets.at(-1)?.count ?? 0);
  if (rank <= 0) return null;
  let below = { upTo: 0, count: 0 };
  for (const bucket of buckets.slice(0, -1)) {
    if (bucket.count >= rank) {
      return (
        below.upTo +
        ((bucket.upTo - below.upTo) * (rank - below.count)) / (bucket.count - below.count)
      );
    }
    below = bucket;
  }
  return below.upTo;
}
