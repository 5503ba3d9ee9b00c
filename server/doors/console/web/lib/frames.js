// Frames, made from what was typed.

/**
 * Adds `payloadText` to `frame` as it was typed, since the directory keeps numbers as written.
 * @param {object} frame
 * @param {string} payloadText
 */
export function withPayload(frame, payloadText) {
  let payload;
  try {
    payload = JSON.parse(payloadText);
  } catch (error) {
    throw new Error(`payload: this is not JSON (${/** @type {Error} */ (error).message})`, {
      cause: error,
    });
  }
  if (payload === null || typeof payload !== "object" || Array.isArray(payload)) {
    throw new Error('payload: it must be an object, such as {"text": "hello"}');
  }
  return `${JSON.stringify(frame).slice(0, -1)},"payload":${payloadText}}`;
}
