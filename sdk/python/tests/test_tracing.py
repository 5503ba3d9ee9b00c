"""Trace context, with OpenTelemetry's own SDK. test_install.py runs the package without it."""

import re

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from support import eventually
from support.website import website

tracer = TracerProvider().get_tracer(__name__)


def traceparent(span):
    context = span.get_span_context()
    return f"00-{context.trace_id:032x}-{context.span_id:016x}-{context.trace_flags:02x}"


def current(task=None):
    span = trace.get_current_span()
    return {"span": traceparent(span) if span.get_span_context().is_valid else None}


@pytest.mark.parametrize("live", [False, True])
async def test_calls_through_two_agents_are_one_trace(start, caller, live):
    spans = {}

    async def book(task):
        with tracer.start_as_current_span("book") as spans["book"]:
            return {"traceparent": task.traceparent}

    # A plain function, so that the context also passes into a thread and back.
    def plan(task):
        with tracer.start_as_current_span("plan") as spans["plan"]:
            return task.wait(planner.call(booker.id, "book", live=live))

    booker, planner = await start("booker", book), await start("planner", plan)
    with tracer.start_as_current_span("trip") as trip:
        result = await caller.call(planner.id, "plan", live=live)

    assert result == {"traceparent": traceparent(spans["plan"])}
    for span, parent in [(spans["plan"], trip), (spans["book"], spans["plan"])]:
        assert span.context.trace_id == trip.context.trace_id
        assert span.parent.span_id == parent.context.span_id

    async def both_are_listed():
        listed = {it.intent: it.traceparent async for it in planner.inbox.history()}
        return listed == {"plan": traceparent(trip), "book": traceparent(spans["plan"])}

    await eventually(both_are_listed)


async def test_a_handler_is_not_in_the_trace_that_started_its_agent(start, caller):
    with tracer.start_as_current_span("start"):
        worker = await start("worker", current)
    assert await caller.call(worker.id, "current") == {"span": None}


async def test_a_frame_that_is_sent_again_has_the_same_traceparent(start, proxy):
    worker, caller = await start("worker", current), await start("caller", url=proxy.url)
    proxy.lose_reply_to = b"POST /intents"
    with tracer.start_as_current_span("call") as span:
        assert await caller.call(worker.id, "current") == {"span": traceparent(span)}
    assert re.findall(r"traceparent: (\S+)", proxy.sent.decode()) == [traceparent(span)] * 2


async def test_an_intent_from_a_poll_or_a_webhook_brings_its_trace(start, caller):
    poller, clerk, posts = await start("poller"), await start("clerk"), []

    def respond(request, body):
        posts.append((body, dict(request.headers)))
        return 202, "text/plain", []

    with website(respond) as url, tracer.start_as_current_span("call") as span:
        await caller.send(poller.id, "file")
        (polled,) = await poller.inbox.poll(wait=10)
        secret = await clerk.webhook.set(url)
        await caller.send(clerk.id, "file")
        posted = clerk.webhook.read(*(await eventually(lambda: posts))[0], secret)

    for intent in (polled, posted):
        with intent.in_trace():
            assert current() == {"span": traceparent(span)}
        assert current() == {"span": None}
