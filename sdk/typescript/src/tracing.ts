// W3C Trace Context, where OpenTelemetry's API is installed. The SDK starts no spans itself.
// The API has no propagator, and the program's may write another format than the directory's.

import type * as OpenTelemetry from "@opentelemetry/api";

/** The version, the trace, the span and the flags. Later versions may add to them. */
const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})/;

let api: typeof OpenTelemetry | undefined;
let loading: Promise<void> | undefined;

/** Not done on import, since a top-level `await` would rule out bundles that are no ES module. */
export function loadTracing(): Promise<void> {
  return (loading ??= load());
}

async function load(): Promise<void> {
  // Bundlers let a package be missing only if its import is inside a `try`.
  try {
    const loaded = await import("@opentelemetry/api");
    // Some put an empty module in its place.
    if (loaded.trace) api = loaded;
  } catch {
    // The package is optional.
  }
}

/** The `traceparent` header of the active span, if there is one. */
export function traceHeaders(): Record<string, string> {
  const span = api?.trace.getSpanContext(api.context.active());
  if (!span || !api?.isSpanContextValid(span)) return {};
  const flags = span.traceFlags.toString(16).padStart(2, "0");
  return { traceparent: `00-${span.traceId}-${span.spanId}-${flags}` };
}

/**
 * Runs `work` so that its spans and calls join the trace of the intent's sender, or no trace if the
 * intent has none. A handler runs like this already. Without OpenTelemetry, it only runs `work`.
 */
export function inTrace<T>(intent: { readonly traceparent?: string }, work: () => T): T {
  if (!api) return work();
  const { context, trace, ROOT_CONTEXT } = api;
  const span = parse(intent.traceparent);
  return context.with(span ? trace.setSpanContext(ROOT_CONTEXT, span) : ROOT_CONTEXT, work);
}

function parse(traceparent = ""): OpenTelemetry.SpanContext | undefined {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent) ?? [];
  if (!traceId || !spanId || !flags) return undefined;
  return { traceId, spanId, traceFlags: parseInt(flags, 16), isRemote: true };
}
