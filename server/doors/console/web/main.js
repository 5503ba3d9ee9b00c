// Starts the console.

import { byId } from "./lib/dom.js";
import { loadSession } from "./lib/session.js";
import { startRouter } from "./router.js";

byId("page").ariaBusy = "true";
// Without a session the public pages still work, and each reports an outage by itself.
await loadSession().catch(() => {});
startRouter();
