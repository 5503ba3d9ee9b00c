// This directory's dealings with others.

/** The TXT record by which other directories find an org's. */
interface FederationRecord extends TxtRecord {
  org: string;
  domain: string;
}

interface OwnFederation {
  mode: "off" | "peers" | "open";
  url: string | null;
  key: string | null;
  domains: FederationRecord[];
}

interface Peer {
  domain: string;
  effect: "allow" | "deny" | null;
  url: string | null;
  key: string | null;
  pinnedBy: "dns" | "operator" | null;
  proposed: ProposedPin | null;
  recordMissingSince: string | null;
  waiting: number;
  oldestWaitingAt: string | null;
  lastError: string | null;
  lastErrorAt: string | null;
  retryAt: string | null;
}

interface ProposedPin {
  url: string;
  key: string;
  since: string;
  acceptedAt: string;
}
