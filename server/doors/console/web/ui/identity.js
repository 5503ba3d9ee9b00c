// The parts that ask for an identity file.

import { h } from "../lib/dom.js";
import { signInWith } from "../lib/held-key.js";
import { readIdentityFile, whyNoSigning } from "../lib/identity.js";
import { prose } from "./code.js";
import { field, form } from "./forms.js";
import { notice, page, panel } from "./panels.js";

export function identityField() {
  const picker = h("input", { type: "file", name: "identity", required: true });
  return {
    element: field("Identity file", picker, "It is read in this page. Its key is never sent."),
    read: () => readIdentityFile(picker.files?.[0] ?? new Blob()),
  };
}

/**
 * What stands in for a form that needs an identity file, or null if this browser can use one.
 * @param {string} instead How to get by without, with `backticks`.
 */
export async function noSigningNotice(instead) {
  const why = await whyNoSigning();
  return why === null ? null : notice("warning", prose(`${why} ${instead}`));
}

export async function identitySignIn() {
  const { element, read } = identityField();
  const onSubmit = async () => signInWith(await read());
  return (
    (await noSigningNotice("Sign in with an API key, which `beam-directory key --full` makes.")) ??
    form({ submit: "Sign in with the file", onSubmit }, element)
  );
}

/**
 * Stands in for a page that the signed-in key may not use.
 * @param {string} title
 */
export async function fullScopeView(title) {
  const lead = prose("The key that you signed in with lacks the scope `full`, which this takes.");
  return page({ title }, panel({ title: "Sign in again", lead }, await identitySignIn()));
}
