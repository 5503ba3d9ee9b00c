// The operator signs in to the console and out again, in Chromium.

import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { BEAM_ADMIN_TOKEN, BEAM_TEST_CHROMIUM, BEAM_TEST_NODE_MODULES, BEAM_URL } = process.env;
const { chromium } = createRequire(`${BEAM_TEST_NODE_MODULES}/`)("playwright-core");

const browser = await chromium.launch({
  executablePath: BEAM_TEST_CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
try {
  const page = await browser.newPage();
  const token = page.getByLabel("Operator token", { exact: true });
  const signOut = page.getByRole("button", { name: "Sign out" });

  await page.goto(`${BEAM_URL}/console/traffic`);
  await token.fill(BEAM_ADMIN_TOKEN);
  await token.press("Enter");
  await signOut.waitFor();

  const cookies = await page.context().cookies();
  assert.deepEqual(
    cookies.map(({ name, secure, httpOnly, sameSite }) => ({ name, secure, httpOnly, sameSite })),
    [{ name: "__Host-beam-operator", secure: true, httpOnly: true, sameSite: "Strict" }],
  );

  // Only the cookie outlasts a reload.
  await page.reload();
  await signOut.click();
  await token.waitFor();
  assert.deepEqual(await page.context().cookies(), []);
} finally {
  await browser.close();
}
