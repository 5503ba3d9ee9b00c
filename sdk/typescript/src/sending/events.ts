import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Account } from "../account/account.js";
import { path } from "../directory/url.js";
import { Backoff, isTransient, sleep, type Patience } from "../retry.js";

/** The directory writes a comment every 15 seconds. */
const SILENCE_LIMIT_MS = 45_000;

/** A task's server-sent events up to `end`, each once and in order, across reconnections. */
export async function* eventsOf(
  account: Account,
  nonce: string,
  { until, signal }: Patience,
): AsyncGenerator<EventSourceMessage> {
  const backoff = new Backoff();
  let lastId: string | undefined;
  for (;;) {
    let trouble;
    try {
      for await (const event of connect(account, nonce, lastId, signal)) {
        backoff.reset();
        lastId = event.id ?? lastId;
        yield event;
        if (event.event === "end") return;
      }
    } catch (error) {
      if (!isTransient(error) || Date.now() >= until) throw error;
      trouble = error;
    }
    await sleep(backoff.next(trouble), signal);
  }
}

async function* connect(
  account: Account,
  nonce: string,
  lastId: string | undefined,
  signal: AbortSignal | undefined,
): AsyncGenerator<EventSourceMessage> {
  const request = {
    path: path`/intents/${nonce}/events`,
    headers: { accept: "text/event-stream", ...(lastId && { "last-event-id": lastId }) },
    timeoutMs: SILENCE_LIMIT_MS,
    signal,
  };
  // The first read is the one that a token which has ended would fail.
  const [body, first] = await account.authorize(request, async (authorized) => {
    const body = account.directory.http.stream(authorized);
    return [body, await body.next()] as const;
  });

  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const decoder = new TextDecoder();
  try {
    for (let read = first; !read.done; read = await body.next()) {
      parser.feed(decoder.decode(read.value, { stream: true }));
      yield* events.splice(0);
    }
  } finally {
    await body.return(undefined);
  }
}
