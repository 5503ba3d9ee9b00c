// The signed-in agent's API keys, signing keys and encryption key.

import { asAgent, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { relativeTime } from "../../lib/format.js";
import { signOut, signedInAgent } from "../../lib/session.js";
import { prose } from "../../ui/code.js";
import { ask } from "../../ui/dialog.js";
import { action } from "../../ui/forms.js";
import { table } from "../../ui/lists.js";
import { badge, notice, page, panel } from "../../ui/panels.js";
import { forgetSecret, secretsAbout } from "../../ui/secret.js";
import { newKeyPanel } from "./new-key.js";

/** @type {Record<SigningKey["status"], [Tone, string]>} */
const STATUSES = {
  active: ["good", "Active"],
  rotated: ["neutral", "Rotated"],
  revoked: ["bad", "Revoked"],
};

/** @param {Visit} visit */
export default async function keys({ signal }) {
  const { beamId, keyId, scope, deliveryOnly } = signedInAgent();
  /** @type {[{apiKeys: ApiKey[]}, {keys: SigningKey[]}, Agent]} */
  const [{ apiKeys }, { keys }, { encryptionKey }] = await Promise.all([
    asAgent.get(path`/agents/${beamId}/api-keys`, { signal }),
    asAgent.get(path`/agents/${beamId}/keys`, { signal }),
    asAgent.get(path`/agents/${beamId}`, { signal }),
  ]);
  const mayRevoke = scope === "full";

  const apiKeyTable = table(apiKeys, {
    ID: (key) => [
      h("code", { title: key.id }, key.id.split("-")[0]),
      key.id === keyId && badge("accent", "This session"),
    ],
    Scope: (key) =>
      (key.deliveryOnly ? "delivery only" : key.scope) + (key.shared ? ", shared" : ""),
    Made: (key) => relativeTime(key.createdAt),
    actions: (key) =>
      (mayRevoke || (key.id === keyId && !deliveryOnly)) &&
      action("Revoke", () => askToRevokeApiKey(key), "small"),
  });
  const signingKeyTable = table(keys, {
    "Public key": (key) => h("code", {}, key.publicKey),
    Status: (key) => badge(...STATUSES[key.status]),
    Since: (key) => relativeTime(key.createdAt),
    actions: (key) =>
      mayRevoke &&
      key.status === "rotated" &&
      action("Revoke", () => askToRevokeSigningKey(key), "small"),
  });
  return page(
    {
      title: "Keys",
      lead: "An API key lets a program act as the agent without its identity file.",
    },
    !mayRevoke &&
      notice(
        "accent",
        prose(
          deliveryOnly
            ? "You signed in with a delivery-only key, which can revoke none."
            : "You signed in with a key of scope `run`, which can revoke only itself.",
        ),
      ),
    panel(
      { title: "API keys" },
      apiKeys.length > 0 ? apiKeyTable : h("p", { class: "muted" }, "The agent has none."),
    ),
    secretsAbout("keys"),
    await newKeyPanel(),
    panel(
      { title: "Signing keys", lead: prose("`beam-directory rotate` replaces the active one.") },
      signingKeyTable,
    ),
    encryptionKey && encryptionKeyPanel(encryptionKey, mayRevoke),
  );
}

/**
 * @param {NonNullable<Agent["encryptionKey"]>} key
 * @param {boolean} mayRemove
 */
function encryptionKeyPanel(key, mayRemove) {
  return panel(
    { title: "Encryption key", lead: "Callers seal to it. Only the agent has its private half." },
    table([key], {
      "Public key": ({ publicKey }) => h("code", {}, publicKey),
      Made: ({ createdAt }) => relativeTime(createdAt),
      actions: () => mayRemove && action("Remove", askToRemoveEncryptionKey, "small"),
    }),
  );
}

function askToRemoveEncryptionKey() {
  ask({
    title: "Remove the encryption key?",
    text: "New callers no longer seal. Those that have pinned it stop with KEY_CHANGED until they accept that. An agent that runs as sealed publishes it again when it starts.",
    submit: "Remove",
    onSubmit: () => asAgent.delete(path`/agents/${signedInAgent().beamId}/encryption-key`),
    done: "The encryption key is removed.",
  });
}

/** @param {ApiKey} key */
function askToRevokeApiKey(key) {
  const { beamId, keyId } = signedInAgent();
  const isOwn = key.id === keyId;
  ask({
    title: "Revoke this API key?",
    text: `It stops working at once, and its sockets close.${isOwn ? " You will be signed out." : ""}`,
    submit: "Revoke",
    async onSubmit() {
      await asAgent.delete(path`/agents/${beamId}/api-keys/${key.id}`);
      forgetSecret("keys", key.id);
      if (isOwn) await signOut("agent");
    },
    done: "The key is revoked.",
  });
}

/** @param {SigningKey} key */
function askToRevokeSigningKey({ publicKey }) {
  ask({
    title: "Declare this key compromised?",
    text: "Mail that it signed is no longer delivered, and the agent can never rotate back to it.",
    submit: "Revoke",
    onSubmit: () =>
      asAgent.post(path`/agents/${signedInAgent().beamId}/keys/revoke`, { publicKey }),
    done: "The key is revoked.",
  });
}
