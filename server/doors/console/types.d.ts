// The shapes that the console's scripts share. Those of the API are in /openapi.json, in full.

type Role = "agent" | "operator";
type Tone = "neutral" | "good" | "warning" | "bad" | "accent";

/** What can be put in an element. A string is always text. */
type Child = Node | string | number | false | null | undefined | Child[];

interface Visit {
  params: Record<string, string>;
  query: URLSearchParams;
  /** Aborts when the page is left. */
  signal: AbortSignal;
}

interface View {
  title: string;
  content: HTMLElement;
}

interface Session {
  agent: {
    beamId: string;
    keyId: string | null;
    scope: "full" | "run";
    deliveryOnly: boolean;
  } | null;
  operator: boolean;
}

interface Agent {
  beamId: string;
  /** How other directories name it. */
  address?: string;
  /** It lives at another directory, and `beamId` is its stand-in here. */
  remote?: boolean;
  encryptionKey?: { publicKey: string; createdAt: string };
  did: string;
  org: string | null;
  publicKey: string;
  displayName: string;
  description: string | null;
  capabilities: string[];
  examples: string[];
  website: string | null;
  logoUrl: string | null;
  visibility: "public" | "unlisted";
  domain: string | null;
  trustScore: number;
  suspended: boolean;
  /** Its org hides its profile. */
  private: boolean;
  reachableBy: "socket" | "poll" | "webhook" | null;
  unprovenSocket: boolean;
  intentsHandled: number;
  createdAt: string;
  lastSeen: string | null;
}

interface Stats {
  totalAgents: number;
  listed: { agents: number; verified: number; reachable: number };
  intentsProcessed: number;
}

interface TrustPart {
  value: number;
  weight: number;
}

interface Trust {
  trustScore: number;
  domain: TrustPart;
  uptime: TrustPart;
  signatures: TrustPart & { succeeded: number; failed: number };
}

interface UptimeDay {
  date: string;
  uptime: number;
}

interface TxtRecord {
  txtName: string;
  txtValue: string;
}

interface DomainClaim extends TxtRecord {
  domain: string;
  verified: boolean;
}

interface DnsCheck {
  records: string[];
  checkedAt: string;
  reason?: "no_record" | "wrong_value" | "dns_error";
  cachedFor?: number;
}

interface Rule {
  id: string;
  effect: "allow" | "deny";
  intentType: string;
  allowedFrom: string;
  minTrust: number | null;
  warning?: string;
}

interface ApiKey {
  id: string;
  scope: "full" | "run";
  shared: boolean;
  deliveryOnly: boolean;
  createdAt: string;
}

interface SigningKey {
  publicKey: string;
  status: "active" | "rotated" | "revoked";
  createdAt: string;
}

type Stage = "queued" | "delivered" | "answered" | "failed" | "expired";

interface Intent {
  nonce: string;
  from: string;
  to: string;
  /** Only a call between two directories has these two. */
  fromAddress?: string;
  toAddress?: string;
  intent: string;
  queued: boolean;
  status: Stage;
  result: { success: boolean; payload?: unknown; error?: unknown; errorCode?: unknown } | null;
  success?: boolean;
  note?: string;
  waitingFor?: string;
  error?: string;
  errorCode?: string;
  timeline: { status: Stage; at: string }[];
}

interface Progress {
  run: string;
  text?: string;
  note?: string;
  data?: unknown;
}

interface Mail {
  nonce: string;
  from: string;
  fromAddress?: string;
  intent: string;
  payload: unknown;
  onBehalfOf?: string;
  expiresAt: string;
}

interface AgentReport {
  id: string;
  reporterBeamId: string;
  targetBeamId: string;
  reason: string;
  status: "open" | "closed";
  createdAt: string;
}

interface AuditEntry {
  at: string;
  actor: string;
  action: string;
  subject: string;
  detail: Record<string, unknown>;
}

/** Not yet in TypeScript's own library, nor in older browsers. */
interface JSON {
  rawJSON?(text: string): object;
  isRawJSON?(value: unknown): boolean;
}
