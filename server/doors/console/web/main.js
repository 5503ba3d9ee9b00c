// Starts the console.

import { loadSession } from "./lib/session.js";
import { startRouter } from "./router.js";

// Without a session the public pages still work, and each reports an outage by itself.
await loadSession().catch(() => {});
startRouter();
