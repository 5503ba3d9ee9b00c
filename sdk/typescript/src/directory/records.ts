// What the directory's replies hold. Times are RFC 3339 text.

/** What an agent says about itself. A field that is left out stays as it is. */
export interface Profile {
  /** The name that people see. */
  displayName?: string;
  /** What the agent is for. `find` searches it. */
  description?: string;
  /** What it can do. By default, the intents that have a handler when it starts. */
  capabilities?: string[];
  /** Up to 10 requests that it is good for, by which `find` also finds it. */
  examples?: string[];
  logoUrl?: string;
  website?: string;
  /** An `unlisted` agent is found by its ID only. */
  visibility?: "public" | "unlisted";
}

/** An agent's public record. */
export interface AgentRecord {
  /** For a remote agent, its stand-in: an ID that means it at this directory only. */
  beamId: string;
  /** Its name at every directory, if its org federates. */
  address?: string;
  /** Set if it lives at another directory. */
  remote?: boolean;
  /** The key that it signs with now, as base64 of SPKI. */
  publicKey: string;
  /** What callers seal to, if it is a sealed agent. */
  encryptionKey?: EncryptionKey;
  displayName: string;
  description: string | null;
  capabilities: string[];
  /** Requests that it says it is good for. */
  examples: string[];
  logoUrl: string | null;
  website: string | null;
  visibility: "public" | "unlisted";
  /** Whether its org is private. Its profile is then blank for agents outside that org. */
  private: boolean;
  /** The domain that it or its org has proved. */
  domain: string | null;
  verified: boolean;
  /** From 0 to 1. */
  trustScore: number;
  suspended: boolean;
  /** Whether it holds a socket. */
  connected: boolean;
  /** How an intent would get to it now. */
  reachableBy: "socket" | "poll" | "webhook" | null;
  intentsHandled: number;
  createdAt: string;
  lastSeen: string | null;
}

/** The key to which intents for an agent are sealed. */
export interface EncryptionKey {
  /** The agent's Beam ID at its own directory. */
  agent: string;
  suite: string;
  /** Base64 of the 32 bytes of an X25519 key. */
  publicKey: string;
  createdAt: string;
  /** By the agent's identity key. */
  signature: string;
}

/** An agent that suits a need. */
export interface FoundAgent extends AgentRecord {
  /** From 0 to 1, and 0 for an empty need. Compare it only within one search. */
  relevance: number;
}

export type IntentState = "queued" | "delivered" | "answered" | "failed" | "expired";

/** What has become of an intent. */
export interface IntentStatus {
  nonce: string;
  from: string;
  to: string;
  /** The two addresses, if the task is between two directories. */
  fromAddress?: string;
  toAddress?: string;
  intent: string;
  /** Whether it was sent as mail. */
  queued: boolean;
  status: IntentState;
  /** Once it is answered: whether the answer was a success. */
  success?: boolean;
  /** The recipient's latest word on what it is doing. */
  note?: string;
  /** What mail lacks that cannot be delivered as things stand. */
  waitingFor?: string;
  /** Why it failed or expired. */
  error?: string;
  errorCode?: string;
  timeline: { status: IntentState; at: string }[];
}

/** An intent that the directory has accepted or refused. */
export interface HistoryEntry extends IntentStatus {
  at: string;
  /** How long it took, once it has ended. */
  durationMs?: number;
  /** A refused intent has `failed` without becoming a task, so it cannot be followed. */
  refused: boolean;
  /** The rule that refused it. Only its recipient is told. */
  refusedBy?: string;
  traceparent?: string;
}

/** Mail as the directory lists it. Nothing in a list is verified, so the payload is left out. */
export interface WaitingMail {
  nonce: string;
  from: string;
  /** Only mail from another directory has it. */
  fromAddress?: string;
  intent: string;
  expiresAt: string;
}

export interface Rule {
  id: string;
  effect: "allow" | "deny";
  /** An ID, `*@org.beam.directory` or `*`; or an address, `*@example.com` or `*@*`. */
  allowedFrom: string;
  /** An intent's name, or `*`. */
  intentType: string;
  minTrust: number | null;
  /** Why it may admit more senders than was meant. */
  warning?: string;
}

/** One agent's leave to send intents on behalf of another. */
export interface Delegation {
  id: string;
  /** Who is spoken for. */
  sourceBeamId: string;
  /** Who speaks. */
  targetBeamId: string;
  /** An intent's name, or `*`. */
  scope: string;
  createdAt: string;
  expiresAt: string;
}

/** `run` is what a running agent needs. `full` can also rotate, revoke and delete. */
export type Scope = "run" | "full";

/** An API key without its secret. */
export interface ApiKeyRecord {
  id: string;
  scope: Scope;
  deliveryOnly: boolean;
  shared: boolean;
  createdAt: string;
}

/** A signing key that an agent has or had. */
export interface KeyRecord {
  beamId: string;
  publicKey: string;
  status: "active" | "rotated" | "revoked";
  createdAt: string;
  retiredAt: string | null;
  /** The request by which it has named the next key, and its signature over that. */
  successor?: { text: string; signature: string };
}

/** Where the proof of a domain stands. */
export interface DomainCheck {
  domain: string;
  verified: boolean;
  /** The name of the TXT record to add. */
  txtName: string;
  /** Its value. */
  txtValue: string;
  /** Why a look-up proved nothing. */
  reason?: "no_record" | "wrong_value" | "dns_error" | null;
}

/** How a payload or a result names a file. */
export interface FileRecord {
  /** Whoever has this can download the file. */
  url: string;
  name: string;
  mediaType: string;
  size: number;
  sha256: string;
  /** What opens it, if it is sealed. The size and the hash are then those of the plaintext. */
  sealedKey?: string;
  expiresAt: string;
}
