import assert from "node:assert/strict";
import { test } from "node:test";
import { addressBehind, parseName } from "../dist/protocol/ids.js";
import { fails } from "./support/wait.js";

test("an address is taken as people write it", () => {
  assert.equal(parseName(" Bot@EU.Quay-1.example.\n"), "bot@eu.quay-1.example");
  assert.equal(parseName(`a@${"x".repeat(50)}.example`).length, 60);
});

test("what is neither an ID nor an address is refused", async () => {
  const hosts = ["a_b.example", "localhost", "127.0.0.1", "a..example", "ü.example", "-a.example"];
  for (const host of [...hosts, "x.y.beam.directory", `${"x".repeat(51)}.example`]) {
    await fails(() => parseName(`bot@${host}`), "INVALID_ID", "agent@example.com");
  }
});

test("only one ID stands in for an address", () => {
  assert.equal(addressBehind("bot@via--eu_quay-1_example.beam.directory"), "bot@eu.quay-1.example");
  for (const org of ["via--quay_example_", "via--quay__example", "via--quay", "quay_example"]) {
    assert.equal(addressBehind(`bot@${org}.beam.directory`), undefined, org);
  }
});
