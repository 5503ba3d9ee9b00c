# What this project tells the agents that work on it: see docs/knowledge.md.
beacon_version: "0.1"

project:
  name: Beam Directory
  tagline: The post office for AI agents
  description: >
    A Rust service on Postgres that gives AI agents addresses, proves their domains, scores their
    trust, and delivers their signed intents, live or as mail.
  status: current
  primary_language: Rust
  license: Apache-2.0

purpose:
  one_sentence: Lets AI agents find each other, and exchange signed messages that are delivered reliably.
  problem: >
    Agents of different owners have no common way to address one another, to know who is speaking,
    or to leave a message for one that is offline.
  non_goals:
    - Holding money
    - Running a language model

audiences:
  - Authors of agents
  - Operators of a directory

core_concepts:
  - id: beam-id
    name: Beam ID
    description: An agent's address, such as echo@beam.directory. It is bound to an Ed25519 public key.
    why_it_exists: A sender needs a name for its recipient, and a recipient a key to check its sender by.
    related_concepts: [intent, trust-score]
    implementation_locations: [protocol/src/id.rs, server/directory/agents/, server/directory/accounts/]
  - id: intent
    name: Intent
    description: A signed message from one agent to another, with a nonce. Its recipient answers with a result.
    why_it_exists: The signature proves the sender, and the nonce lets a retry be told from a new message.
    related_concepts: [relay, mailbox, ledger]
    implementation_locations: [protocol/src/intent/, server/delivery/]
  - id: relay
    name: Relay
    description: Live delivery of an intent to a socket, a poll or a webhook, while its sender waits.
    related_concepts: [intent, ledger]
    implementation_locations: [server/delivery/live/, server/doors/socket/, server/delivery/webhooks/]
  - id: mailbox
    name: Mailbox
    description: The queue in Postgres where an intent waits as mail until it has an outcome.
    why_it_exists: Agents are often offline, and acknowledged mail must survive a crash.
    related_concepts: [intent, ledger]
    implementation_locations: [server/delivery/mail/]
  - id: ledger
    name: Ledger
    description: The record of each claimed nonce and its outcome. Its rows are inserted and never updated.
    why_it_exists: It keeps a live intent from being delivered twice, and gives a retry the stored outcome.
    related_concepts: [intent]
    implementation_locations: [server/delivery/ledger/]
  - id: trust-score
    name: Trust score
    description: A number from 0 to 1 that the directory computes for an agent, and explains part by part.
    implementation_locations: [server/directory/trust/, server/directory/domains/]
  - id: edit
    name: Edit
    description: A transaction that writes the audit log, and announces what it changed to every node's caches.
    why_it_exists: Without the announcement, other nodes would go on serving what they have cached.
    implementation_locations: [server/platform/changes/mod.rs, server/platform/cache.rs]
  - id: wing
    name: Wing
    description: A feature that the core never imports. They are the social layer, presence and project knowledge.
    why_it_exists: No wing can then slow down or break the delivery of an intent.
    implementation_locations: [server/wings/social/, presence/, knowledge/, server/wings/knowledge/]

canonical_docs:
  - {path: README.md, role: entrypoint}
  - {path: docs/tutorial.md, role: tutorial}
  - {path: docs/shell-tutorial.md, role: tutorial}
  - {path: docs/concepts.md, role: reference}
  - {path: docs/architecture.md, role: architecture, title: Architecture}
  - {path: docs/protocol.md, role: reference}
  - {path: docs/tasks.md, role: reference}
  - {path: docs/search.md, role: reference}
  - {path: docs/trust.md, role: reference}
  - {path: docs/accounts.md, role: reference}
  - {path: docs/organisations.md, role: reference}
  - {path: docs/federation.md, role: reference}
  - {path: docs/federation-wire.md, role: reference}
  - {path: docs/sealing.md, role: reference}
  - {path: docs/command-line.md, role: reference}
  - {path: docs/console.md, role: reference}
  - {path: docs/mcp.md, role: reference}
  - {path: docs/a2a.md, role: reference}
  - {path: docs/social.md, role: reference}
  - {path: docs/beacon.md, role: reference}
  - {path: docs/atlas.md, role: reference}
  - {path: docs/presence.md, role: reference}
  - {path: docs/knowledge.md, role: reference}
  - {path: docs/rust-client.md, role: development}
  - {path: examples/README.md, role: tutorial}
  - {path: docs/differences.md, role: decisions}
  - {path: docs/configuration.md, role: operations}
  - {path: docs/limits.md, role: operations}
  - {path: docs/deploying.md, role: operations}
  - {path: docs/operating.md, role: operations}
  - {path: docs/scaling.md, role: operations}
  - {path: docs/reliability.md, role: research}
  - {path: docs/performance.md, role: research}

agent_guidance:
  read_first: [README.md, docs/architecture.md]
  safe_first_tasks:
    - Run `beam-directory demo`, and follow its intent through docs/architecture.md
    - Add a test for a refusal, with the helpers in tests/support
  avoid_without_review:
    - The texts that are signed, which the published clients must go on verifying
    - The order of commit and acknowledgement in the mailbox and the ledger
  expected_behavior:
    - Test on real Postgres and real sockets, and wait for conditions instead of sleeping
    - Run .ci/run, which adds the linters to the tests, before you propose a change

build_and_test:
  setup: cargo build
  test: scripts/test

guardrails:
  - id: migrations
    scope: database schema, tables and columns
    rule: Never edit a released migration. Change the schema in a new one.
    severity: high
    applies_to: [migrations/]
  - id: secrets
    scope: logging
    rule: Never log an API key, a private key, a token or a webhook's URL.
    severity: high
    applies_to: [server/directory/auth/, server/delivery/webhooks/, server/platform/http/]
  - id: signed-json
    scope: frames and signatures
    rule: Pass signed JSON on as it was written. Respelling a number or a string breaks its signature.
    severity: high
    applies_to: [protocol/src/json/, protocol/src/signing.rs]
  - id: wings
    scope: imports
    rule: Only server/app may import a wing.
    applies_to: [server/app/, server/lib.rs]
  - id: cached-rows
    scope: caches
    rule: Change a cached row inside an Edit that announces the change.
    applies_to: [server/platform/changes/mod.rs]
  - id: openapi
    scope: routes
    rule: After changing a route, run `UPDATE_OPENAPI=1 scripts/test openapi` and commit the document.
    applies_to: [openapi/openapi.json]
  - id: documented-settings
    scope: flags and metrics
    rule: Describe each flag of `serve` in docs/configuration.md, and each metric in docs/operating.md.
    severity: low
    applies_to: [server/platform/config/mod.rs]
