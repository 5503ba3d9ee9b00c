// The answer to GET /overview.

interface Overview {
  health: { sharing?: { machine: string; connected: boolean; error?: string } };
  rows: Row[];
}

interface Row {
  activity: Activity;
  project: string | null;
  tree: string | null;
  path: string | null;
  collidesWith: string[];
}

interface Activity {
  id: string;
  actor: string;
  actorLabel: string;
  action: string;
  target: string;
  detail: string;
  exclusive: boolean;
  startedAt: number;
  heartbeat: number;
  ttlMs: number;
  machine?: string;
}
