// Organisations, and the calls that their owners and the operator trace.

interface Org {
  name: string;
  claimed: boolean;
  claimedAt: string | null;
  owner: string | null;
  domain: string | null;
  federatedDomain?: string | null;
  private: boolean;
  agents: number;
  members: number;
}

interface OrgClaim {
  id: number;
  name: string;
  claimant: string;
  createdAt: string;
}

interface OrgAgent {
  beamId: string;
  displayName: string;
  member: boolean;
  underRules: boolean;
  deleted: boolean;
}

interface Invitation {
  id: number;
  org: string | null;
  usesLeft: number;
  expiresAt: string;
}

/** An entry in a list of intents. It never has a payload. */
interface TracedCall extends Intent {
  at: string;
  durationMs?: number;
  refused: boolean;
  refusedBy?: string;
  traceparent?: string;
}
