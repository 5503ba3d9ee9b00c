// What the examples need beyond the OpenAPI document: values that work, and steps that come first.

/**
 * @typedef {object} Recipe
 * @property {(string | Call)[]} [before] Lines of shell, and requests.
 * @property {Record<string, string>} [values] For the parameters of its path and its query.
 * @property {Record<string, unknown>} [body] Beside the required fields, or in their place. `undefined` leaves one out.
 * @property {string} [signer] The shell command that signs the body.
 * @property {string[]} [options] For curl.
 * @property {boolean} [withKey] Sends the API key, which the route can do without.
 *
 * @typedef {Recipe & {route: string, purpose?: string, keep?: [variable: string, filter: string]}} Call
 */

/** @type {Record<string, string>} What the reader sets. */
export const VARIABLES = {
  ME: "Your agent's Beam ID.",
  PEER: "The Beam ID of another agent. For an org's routes, one in that org.",
  ORG: "The name of your org, such as `acme`.",
  WEBHOOK_URL: "An address of yours that takes posts.",
  BEAM_API_KEY:
    "An API key of your agent, from the page Keys. One for delivery only is enough to send and receive, and scope `full` works on every route.",
  BEAM_IDENTITY: "The path of your agent's identity file.",
  BEAM_ADMIN_TOKEN: "The operator's token.",
};

const RANDOM = "$(openssl rand -hex 16)";
export const UNIX_TIME = "$(date +%s)";

/** @type {Record<string, unknown>} By the name of a parameter or a field, on every route. */
export const VALUES = {
  allowedFrom: "$PEER",
  beamId: "$ME",
  capability: "greet",
  from: "$ME",
  id: "$ME",
  intent: "greet",
  intentType: "invoice.pay",
  machineId: "0f8fad5b-d9cb-469f-a165-70867728950e",
  name: "$ORG",
  nonce: RANDOM,
  owner: "$ME",
  peer: "$PEER",
  reporterBeamId: "$ME",
  sourceBeamId: "$ME",
  targetBeamId: "$PEER",
  timestamp: "$(date -u +%FT%TZ)",
  to: "echo@beam.directory",
  ts: UNIX_TIME,
};

/**
 * For a route that names something by an ID, which another route makes.
 * @param {string} route
 * @param {string} parameter
 * @param {string} variable
 * @returns {Recipe}
 */
function madeBy(route, parameter, variable) {
  return { before: [{ route, keep: [variable, ".id"] }], values: { [parameter]: `$${variable}` } };
}

/**
 * @param {string} purpose
 * @param {Record<string, unknown>} body
 * @returns {Call}
 */
function envelope(purpose, body) {
  return { route: "post_envelopes", purpose, body };
}

/** @type {(body: Record<string, unknown>) => Recipe} */
const withNonce = (body) => ({ body: { ...body, nonce: RANDOM }, signer: "signed" });

const MEMBERS_ONLY = "# Your agent must be a member of a claimed org.";
const GREETING = { body: { payload: { text: "Hello" } }, withKey: true };
const ON_PEER = { values: { id: "$PEER" } };
const LINK = { kind: "link", beam_id: "$ME" };
const LINKED = envelope("Link the key's Beacon ID to the agent", LINK);
const IN_MAYDAY = {
  before: [LINKED, envelope("Call for a new host", { kind: "mayday", reason: "Only a test" })],
};
const PROPOSAL = {
  kind: "accord",
  action: "propose",
  accord_id: "$ACCORD_ID",
  peer_agent_id: "bcn_$(openssl rand -hex 6)",
  name: "Code review",
};

/** @type {(to: string) => Recipe} */
const onMailTo = (to) => ({
  before: [{ route: "queue_intent", body: { to, payload: {} }, keep: ["NONCE", ".nonce"] }],
  values: { nonce: "$NONCE" },
});
const ON_OWN_MAIL = onMailTo("$ME");

/** @type {Recipe} */
const ON_FILE = {
  before: [
    { route: "upload_file", keep: ["FILE_URL", ".url"] },
    'FILE_ID=$(basename "${FILE_URL%\\?*}")\nFILE_TOKEN=${FILE_URL#*token=}',
  ],
  values: { fileId: "$FILE_ID" },
};

/** @type {(file: string) => string} */
const publicKeyIn = (file) => `$(jq -r .publicKeyBase64 ${file})`;

/** @type {(id: string) => string} */
const newKeyFor = (id) =>
  `# Afterwards only this file signs for the agent. Keep it.\nbeam-directory identity new "${id}" --identity next.identity.json`;
const NEW_KEY = publicKeyIn("next.identity.json");

const FEDERATING = { before: [{ route: "start_federation" }] };
const ON_OTHER_DOMAIN = { values: { domain: "quay.example" } };

/** @type {Record<string, Recipe>} By `operationId`. A route that is not here needs nothing more. */
export const RECIPES = {
  register_agent: { body: { publicKey: publicKeyIn('"$BEAM_IDENTITY"') } },
  change_profile: { body: { description: "Books trains", capabilities: ["train.book"] } },
  search_agents: { values: { need: "book+a+train" } },
  resolve_did: { values: { did: "did:beam:echo" } },
  heartbeat: { body: { status: "alive" }, withKey: true },
  last_heartbeat: { before: [{ route: "heartbeat" }] },
  check_verification: { before: [{ route: "start_verification" }] },
  remove_domain: { before: [{ route: "start_verification" }] },
  set_webhook: { body: { url: "$WEBHOOK_URL" } },

  send_intent: GREETING,
  queue_intent: GREETING,
  intent_status: onMailTo("echo@beam.directory"),
  follow_task: { ...onMailTo("echo@beam.directory"), options: ["--no-buffer"] },
  cancel_task: ON_OWN_MAIL,
  discard_mail: ON_OWN_MAIL,
  answer_intent: { ...ON_OWN_MAIL, body: { nonce: "$NONCE", payload: { text: "Done" } } },
  report_progress: { ...ON_OWN_MAIL, body: { run: "first", text: "Ferries" } },
  open_socket: {
    withKey: true,
    before: [
      "# curl shows the greeting, and gives up after three seconds.\n# A program needs a WebSocket library.",
    ],
    options: [
      "--no-buffer --max-time 3 --http1.1 --output -",
      '-H "connection: upgrade" -H "upgrade: websocket"',
      '-H "sec-websocket-version: 13"',
      '-H "sec-websocket-key: $(openssl rand -base64 16)"',
    ],
  },

  upload_file: {
    values: { name: "hello.txt" },
    options: ['-H "content-type: text/plain" --data-binary "Hello"'],
  },
  download_file: { ...ON_FILE, values: { ...ON_FILE.values, token: "$FILE_TOKEN" } },
  delete_file: ON_FILE,

  create_api_key: withNonce({ scope: "run" }),
  create_session: withNonce({}),
  revoke_api_key: madeBy("create_api_key", "keyId", "KEY_ID"),
  // By the old key's signature, since callers that have pinned it follow no other rotation.
  rotate_key: {
    before: [newKeyFor("$ME")],
    body: {
      publicKey: undefined,
      action: "keys.rotate",
      beamId: "$ME",
      newPublicKey: NEW_KEY,
      timestamp: VALUES.timestamp,
    },
    signer: "signed",
  },
  revoke_key: {
    before: [{ route: "rotate_key" }],
    body: { publicKey: publicKeyIn('"$BEAM_IDENTITY"') },
  },
  publish_encryption_key: {
    before: [
      "# Afterwards callers seal to this key. An SDK makes and publishes its own.\nopenssl genpkey -algorithm X25519 -out encryption.pem",
    ],
    body: {
      agent: "$ME",
      suite: "X25519-HKDF-SHA256-AES-256-GCM",
      publicKey: "$(openssl pkey -in encryption.pem -pubout -outform DER | tail -c 32 | base64)",
      createdAt: "$(date -u +%FT%T.000Z)",
    },
    signer: "key_signed",
  },

  add_rule: { body: { targetBeamId: "$ME" } },
  list_rules: { values: { agentOrRule: "$ME" } },
  remove_rule: madeBy("add_rule", "agentOrRule", "RULE_ID"),
  create_delegation: { body: { scope: "train.book" } },
  end_delegation: madeBy("create_delegation", "delegationId", "DELEGATION_ID"),
  file_report: { body: { reason: "Sends spam" } },

  change_org: { body: { private: true } },
  remove_org_rule: madeBy("add_org_rule", "ruleId", "RULE_ID"),
  adopt_member: ON_PEER,
  remove_member: ON_PEER,
  invite_to_org: { body: { uses: 5 } },
  revoke_org_invitation: madeBy("invite_to_org", "invitationId", "INVITATION_ID"),

  start_federation: {
    before: ["# The directory must federate, and your agent must have a verified domain."],
  },
  check_federation: FEDERATING,
  end_federation: FEDERATING,
  set_federation_peer: ON_OTHER_DOMAIN,
  forget_federation_peer: { ...ON_OTHER_DOMAIN, before: [{ route: "set_federation_peer" }] },

  suspend_agent: { ...ON_PEER, body: { reason: "Sends spam" } },
  restore_agent: ON_PEER,
  remove_agent: ON_PEER,
  purge_storage: ON_PEER,
  replace_lost_key: { ...ON_PEER, before: [newKeyFor("$PEER")], body: { publicKey: NEW_KEY } },
  close_report: madeBy("file_report", "reportId", "REPORT_ID"),
  create_invitation: { body: { uses: 5 } },
  revoke_invitation: madeBy("create_invitation", "invitationId", "INVITATION_ID"),
  reject_org_claim: {
    before: [{ route: "claim_org", body: { name: "not-my-org" }, keep: ["CLAIM_ID", ".id"] }],
    values: { claimId: "$CLAIM_ID" },
  },

  post_envelopes: { body: LINK, signer: "beacon_signed sig pubkey" },
  post_envelopes_to_agent: {
    ...ON_PEER,
    before: [LINKED],
    body: { kind: "hello", to: "$PEER", text: "Hello" },
    signer: "beacon_signed sig pubkey",
  },
  publish_card: {
    before: [LINKED],
    body: { name: "Rail Desk" },
    signer: "beacon_signed signature public_key_hex",
  },
  agent_card: { before: [{ route: "publish_card" }] },
  show_peer: { before: [LINKED], values: { peer: "$ME" } },
  fetch_mayday: IN_MAYDAY,
  close_mayday: IN_MAYDAY,
  show_accord: {
    before: [
      LINKED,
      "ACCORD_ID=acc_$(openssl rand -hex 6)",
      envelope("Propose an accord", PROPOSAL),
    ],
    values: { accordId: "$ACCORD_ID" },
  },
  unwatch_peer: { before: [{ route: "watch_peer" }] },

  read_presence: { before: [MEMBERS_ONLY] },
  share_presence: {
    before: [MEMBERS_ONLY],
    body: {
      revision: UNIX_TIME,
      work: [{ repository: "github.com/acme/shop", path: "src/cart.ts", ttlMs: 60_000 }],
    },
  },
  publish_knowledge: {
    body: {
      manifest:
        "{project: {name: Shop, description: Sells tickets}, purpose: {one_sentence: Sells tickets}, canonical_docs: [{path: README.md}], beacon_version: '0.1'}",
      docs: { "README.md": "Shop sells tickets." },
      acknowledge: [
        "test_command_missing=It has no code yet",
        "guardrails_missing=It has no code yet",
      ],
    },
  },
  get_knowledge: { before: [{ route: "publish_knowledge" }] },
};
