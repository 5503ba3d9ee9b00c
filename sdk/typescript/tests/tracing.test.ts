// Trace context, with OpenTelemetry's own SDK. installing.test.ts runs the package without it.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { context, propagation, trace } from "@opentelemetry/api";
import { NodeTracerProvider, type ReadableSpan } from "@opentelemetry/sdk-trace-node";
import { inTrace, type Agent } from "beam-agent";
import { Directory } from "./support/directory.js";
import { Proxy, serve } from "./support/proxy.js";
import { collect, eventually, gate } from "./support/wait.js";

new NodeTracerProvider().register();

const directory = await Directory.start({ BEAM_WEBHOOK_ALLOW: "127.0.0.1" });
const caller = await directory.agent();

/** The active span, as OpenTelemetry's own propagator writes it. */
function active() {
  const headers: { traceparent?: string } = {};
  propagation.inject(context.active(), headers);
  return headers;
}

function inSpan<T>(work: () => Promise<T>) {
  return trace.getTracer("test").startActiveSpan("work", async (span) => ({
    ...active(),
    ...span.spanContext(),
    parentId: (span as unknown as ReadableSpan).parentSpanContext?.spanId,
    result: await work(),
  }));
}

for (const live of [false, true]) {
  test(`${live ? "live" : "queued"} calls through two agents are one trace`, async () => {
    type Step<T> = Awaited<ReturnType<typeof inSpan<T>>>;
    const booker = await directory.agent({ book: (task) => inSpan(async () => task.traceparent) });
    const planner: Agent = await directory.agent({
      plan: () => inSpan(() => planner.call(booker.id, "book", {}, { live })),
    });
    const trip = await inSpan(() =>
      caller.call<Step<Step<string>>>(planner.id, "plan", {}, { live }),
    );

    const [plan, book] = [trip.result, trip.result.result];
    assert.deepEqual([plan.traceId, plan.parentId], [trip.traceId, trip.spanId]);
    assert.deepEqual([book.traceId, book.parentId], [trip.traceId, plan.spanId]);
    assert.equal(book.result, plan.traceparent);
    const listed = () => collect(planner.inbox.history());
    await eventually("both are listed", async () => (await listed()).length === 2);
    assert.deepEqual(
      (await listed()).map(({ traceparent }) => traceparent),
      [plan.traceparent, trip.traceparent],
    );
  });
}

test("a handler is not in the trace that started its agent", async () => {
  const { result: worker } = await inSpan(() => directory.agent({ active }));
  assert.deepEqual(await caller.call(worker.id, "active"), {});
});

test("a frame that is sent again has the same traceparent", async (t) => {
  const proxy = await Proxy.start(t, directory.url);
  const worker = await directory.agent({ active });
  const sender = await directory.agent({}, { url: proxy.url });
  const line = /^POST \/intents\?/;
  proxy.editReply = { line, edit: () => (proxy.editReply = undefined) };
  const { traceparent, result } = await inSpan(() => sender.call(worker.id, "active"));
  assert.deepEqual(result, { traceparent });
  assert.deepEqual(
    proxy.requests.filter((it) => line.test(it.line)).map((it) => it.traceparent),
    [traceparent, traceparent],
  );
});

test("an intent from a poll or a webhook brings its trace", async (t) => {
  const posted = gate<RequestInit>();
  const hook = await serve(t, async (request, response) => {
    const headers = request.headers as Record<string, string>;
    posted.open({ method: "POST", body: await text(request), headers });
    response.writeHead(202).end();
  });
  const [poller, clerk] = [await directory.agent(), await directory.agent()];
  const first = await inSpan(() => caller.send(poller.id, "file"));
  const [polled] = await poller.inbox.poll({ wait: 5 });
  assert.deepEqual(inTrace(polled, active), { traceparent: first.traceparent });

  const { secret } = await clerk.webhook.set(hook.url);
  const second = await inSpan(() => caller.send(clerk.id, "file"));
  const intent = await clerk.webhook.read(new Request(hook.url, await posted.opened), secret);
  assert.deepEqual(inTrace(intent, active), { traceparent: second.traceparent });
});
