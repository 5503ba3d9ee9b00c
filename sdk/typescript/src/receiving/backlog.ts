import type { Arrival } from "./intent.js";

/** For all that waits, in characters. One sender may take as much as is still free: about a half. */
const MAX_CHARS = 32 * 1024 * 1024;

/** What a task takes beside its delivery's text. */
const TASK_CHARS = 1024;

export interface Waiting {
  intent: Arrival;
  /** When it came, as `performance.now` counts. */
  since: number;
}

/** The tasks that wait for a free handler, the oldest first. */
export class Backlog {
  readonly #byNonce = new Map<string, Waiting & { size: number }>();
  readonly #heldBy = new Map<string, number>();
  #held = 0;

  has(nonce: string): boolean {
    return this.#byNonce.has(nonce);
  }

  /** False if its sender has no room left. */
  add(intent: Arrival, chars: number): boolean {
    const size = chars + TASK_CHARS;
    if ((this.#heldBy.get(intent.sender) ?? 0) + size > MAX_CHARS - this.#held) return false;
    this.#byNonce.set(intent.nonce, { intent, since: performance.now(), size });
    this.#charge(intent.sender, size);
    return true;
  }

  remove(nonce: string): void {
    const waiting = this.#byNonce.get(nonce);
    if (waiting) this.#charge(waiting.intent.sender, -waiting.size);
    this.#byNonce.delete(nonce);
  }

  takeOldest(): Waiting | undefined {
    const [oldest] = this.#byNonce.values();
    if (oldest) this.remove(oldest.intent.nonce);
    return oldest;
  }

  #charge(sender: string, chars: number): void {
    const held = (this.#heldBy.get(sender) ?? 0) + chars;
    if (held > 0) this.#heldBy.set(sender, held);
    else this.#heldBy.delete(sender);
    this.#held += chars;
  }
}
