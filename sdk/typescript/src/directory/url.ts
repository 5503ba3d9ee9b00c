import { BeamError } from "../errors.js";

/**
 * A directory's URL as people write it, without a final slash and without the `/k/{apiKey}` that
 * the published clients need. Errors do not quote `given`, which may hold a key.
 */
export function parseDirectoryUrl(given: string | URL): string {
  const text = String(given).trim();
  const whole = text.includes("://") ? text : `http://${text}`;
  if (!URL.canParse(whole)) throw invalid("cannot be read");
  const url = new URL(whole);
  if (!/^https?:$/.test(url.protocol)) throw invalid("must begin with http:// or https://");
  if (url.username || url.password || url.search || url.hash) {
    throw invalid("takes no user name, query or fragment");
  }
  return url.origin + url.pathname.replace(/\/k\/.*/, "").replace(/\/+$/, "");
}

function invalid(problem: string): BeamError {
  return new BeamError(
    "INVALID_URL",
    `the directory's URL ${problem}: set \`url\` or BEAM_URL to one like http://127.0.0.1:3100`,
  );
}

/** A template tag that keeps each value within its own segment of a path. */
export function path(literals: TemplateStringsArray, ...values: string[]): string {
  const segments = values.map((value) => {
    const segment = encodeURIComponent(String(value).trim());
    // No escape keeps a URL parser from resolving these.
    if (/^\.{0,2}$/.test(segment)) throw new BeamError("NOT_FOUND", `"${segment}" names nothing`);
    return segment;
  });
  return String.raw(literals, ...segments);
}
