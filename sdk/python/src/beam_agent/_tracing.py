"""W3C Trace Context, where OpenTelemetry's API is installed. The SDK starts no spans itself."""

from collections.abc import Iterator
from contextlib import contextmanager

try:
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
except ImportError:
    _w3c = None
else:
    # Not the program's propagator, which may write another format than the directory passes on.
    _w3c = TraceContextTextMapPropagator()


def trace_headers() -> dict[str, str]:
    """The `traceparent` header of the current span, if there is one."""
    headers: dict[str, str] = {}
    if _w3c:
        _w3c.inject(headers)
        # The directory passes on nothing else.
        headers.pop("tracestate", None)
    return headers


@contextmanager
def in_trace(traceparent: str | None) -> Iterator[None]:
    """Makes that span the current one. Without one, the block is outside of any trace."""
    if not _w3c:
        yield
        return
    headers = {"traceparent": traceparent} if traceparent else {}
    token = context.attach(_w3c.extract(headers, context.Context()))
    try:
        yield
    finally:
        context.detach(token)
