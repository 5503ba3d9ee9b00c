// The shapes of the atlas, accords and maydays.

interface City {
  capability: string;
  name: string;
  region: string;
  tier: "outpost" | "village" | "town" | "city" | "metropolis" | "megalopolis";
  population: number;
}

interface Census {
  totalAgents: number;
  totalCities: number;
  regions: { name: string; agents: number; cities: number }[];
  cities: City[];
}

interface Mover extends City {
  change: number;
}

interface Market {
  snapshots: { takenAt: string; totalAgents: number; totalCities: number }[];
  agents: { change: number };
  cities: { change: number };
  hottest: Mover[];
  coldest: Mover[];
}

interface Estimate {
  beamId: string;
  name: string;
  home: City | null;
  estimate: number;
  maxPossible: number;
  grade: string;
  components: Record<
    "location" | "scarcity" | "network" | "reputation" | "uptime" | "bonds",
    number
  >;
  evidence: {
    homePopulation: number;
    totalAgents: number;
    partners: number;
    calibration: number;
    trustScore: number;
    signatures: number;
    beats: number;
  };
}

interface Comp extends Estimate {
  similarity: number;
  sharedCapabilities: string[];
}

type AccordState = "proposed" | "active" | "challenged" | "dissolved";

interface AccordSummary {
  accordId: string;
  name: string;
  state: AccordState;
  proposer: string;
  peer: string;
}

interface Accord extends AccordSummary {
  events: AccordEvent[];
  historyHash: string;
  notary: string;
  signature: string;
}

interface AccordEvent {
  by: string;
  /** On a dissolve: the party that `by` is a newer key of. */
  succeeds?: string;
  /** Unix seconds, which `parseExactly` leaves as raw JSON. */
  receivedAt: unknown;
  hash: string;
  envelope: AccordEnvelope;
  /** For an envelope that does not carry its key. */
  pubkey?: string;
}

/** Its signer chose every field and every type. `step.js` reads it. */
type AccordEnvelope = Record<string, unknown>;

interface Mayday {
  agentId: string;
  beamId: string;
  displayName: string;
  urgency: "planned" | "imminent" | "emergency";
  reason: string;
  receivedAt: string;
  offers: number;
}

interface MaydayOffer {
  agentId: string;
  receivedAt: string;
  /** The would-be host chose every field and every type. */
  envelope: Record<string, unknown>;
}

interface SilentPeer {
  agentId: string;
  beamId: string;
  name: string;
  assessment: "concerning" | "presumed_dead";
  lastHeartbeatAt: string;
}
