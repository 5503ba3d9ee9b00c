beacon_version: "0.1"
project:
  name: Kiln
  description: >
    Kiln drives an electric
    pottery oven.
  status: current
purpose:
  one_sentence: Fires pots on a schedule.
  problem: Pots crack when they heat too fast.
  non_goals: [Gas ovens]
core_concepts:
  - id: schedule
    name: Firing schedule
    description: A list of ramps. Each has a target and a rate.
    why_it_exists: Clay needs slow heat.
    related_concepts: [cone]
    implementation_locations: [src/schedule.rs]
  - id: cone
    description: A measure of the heat that a pot has taken.
    status: experimental
    sources:
      - {path: docs/firing.md, title: Cones, line_start: 8, line_end: 9}
canonical_docs:
  - path: README.md
  - path: docs/firing.md
    role: architecture
agent_guidance:
  read_first: [README.md]
  safe_first_tasks: [Add a test]
  avoid_without_review: [The relay driver]
  expected_behavior: [Say what you measured]
build_and_test:
  setup: make
  test: make test
guardrails:
  - id: max-heat
    rule: Never raise the cut-off temperature.
    severity: high
    applies_to: [src/safety.rs]
  - id: units
    rule: Store degrees in Celsius.
    applies_to: [src/schedule.rs]
  - id: spelling
    rule: Write British English.
    severity: low
    sources: [{path: README.md}]
