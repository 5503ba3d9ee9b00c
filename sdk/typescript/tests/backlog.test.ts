import assert from "node:assert/strict";
import { test } from "node:test";
import { Backlog } from "../dist/receiving/backlog.js";
import type { Arrival } from "../dist/receiving/intent.js";

const LARGE = 256 * 1024;

function fill(backlog: Backlog, sender: string) {
  let count = 0;
  while (backlog.add({ sender, nonce: `${sender} ${count}` } as Arrival, LARGE)) count++;
  return count;
}

test("a sender that floods a busy agent leaves room for others, and gets its own back", () => {
  const backlog = new Backlog();
  assert.deepEqual([fill(backlog, "ann"), fill(backlog, "bob")], [64, 32]);
  assert.equal(backlog.takeOldest()?.intent.nonce, "ann 0");
  backlog.remove("ann 1");
  assert.equal(backlog.takeOldest()?.intent.nonce, "ann 2");
  while (backlog.takeOldest());
  assert.equal(fill(backlog, "ann"), 64);
});
