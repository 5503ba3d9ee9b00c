// An agent as the member of a private org.

import assert from "node:assert/strict";
import { test } from "node:test";
import { generateIdentity } from "beam-agent";
import { Directory, newId, OPERATOR_TOKEN } from "./support/directory.js";

const directory = await Directory.start();

async function member(name: string) {
  const id = newId(name);
  return { id, identity: await generateIdentity(id) };
}

const [asOwner, asPayroll] = [await member("owner"), await member("payroll")];
const owner = await directory.agent({}, asOwner);
await directory.agent({}, { ...asPayroll, description: "Pays wages" });
const { apiKey } = await owner.keys.createApiKey({ scope: "full" });
await directory.request(OPERATOR_TOKEN, "PUT", "/admin/orgs/acme", { owner: owner.id });
await directory.request(apiKey, "PUT", `/orgs/acme/members/${asPayroll.id}`);
await directory.request(apiKey, "PATCH", "/orgs/acme", { private: true });

test("only members see a private agent, and anyone calls it", async () => {
  const description = "Pays wages and salaries";
  const payroll = await directory.agent({ pay: () => "Paid" }, { ...asPayroll, description });
  const [found] = await owner.find("salaries");
  assert.deepEqual([found.beamId, found.private], [payroll.id, true]);
  assert.equal((await owner.lookup(payroll.id))?.description, description);

  const outsider = await directory.agent({}, { id: "outsider@beam.directory" });
  assert.deepEqual(await outsider.find("salaries"), []);
  const record = await outsider.lookup(payroll.id);
  assert.deepEqual([record?.private, record?.description], [true, null]);
  assert.deepEqual(await outsider.call(payroll.id, "pay"), { message: "Paid" });
});

test("a member sees the others after its token was revoked", async () => {
  assert.equal((await owner.find("wages")).length, 1);
  await owner.keys.createApiKey({ revokeOthers: true });
  assert.equal((await owner.find("wages")).length, 1);
});

test("an agent that has not started reads what is public", async () => {
  const agent = await directory.prepare(asOwner);
  assert.equal((await agent.lookup(asPayroll.id))?.description, null);
});
