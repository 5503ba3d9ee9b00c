// Reads the directory's server-sent events. `EventSource` cannot send the header that makes the
// session's cookie a proof.

/**
 * The events of a response, each as its fields. It relies on how the directory writes them: lines
 * end in LF, and `data` takes one.
 * @param {Response} response
 * @returns {AsyncGenerator<Record<string, string>>}
 */
export async function* eventsOf({ body }) {
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const blocks = (unfinished + piece.value).split("\n\n");
    unfinished = blocks.pop() ?? "";
    yield* blocks.map(fieldsOf).filter(({ event }) => event);
  }
}

/** @param {string} block */
function fieldsOf(block) {
  const lines = block.matchAll(/^(\w+): ?(.*)$/gm);
  return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
}
