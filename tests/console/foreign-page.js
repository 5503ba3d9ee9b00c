// What a page on another origin can try against a directory whose console its visitor is signed
// in to.

/** @param {{directory: string, agent: string}} target */
export async function tryEverything({ directory, agent }) {
  const rule = JSON.stringify({
    targetBeamId: agent,
    intentType: "*",
    allowedFrom: "*",
    effect: "deny",
  });
  const requests = [
    { role: "agent", method: "POST", path: "/acl", body: rule },
    { role: "agent", method: "DELETE", path: `/agents/${agent}` },
    { role: "agent", method: "GET", path: `/agents/${agent}/api-keys` },
    { role: "agent", method: "GET", path: "/console/session" },
    { role: "agent", method: "DELETE", path: "/console/session/agent" },
    { role: "operator", method: "POST", path: `/admin/agents/${agent}/suspend` },
  ];

  let readable = 0;
  for (const { role, method, path, body } of requests) {
    /** @type {RequestInit[]} As the console asks, then plainly, then giving up the reply. */
    const manners = [{ headers: { "x-beam-console": role } }, {}, { mode: "no-cors" }];
    for (const manner of manners) {
      const reply = await fetch(directory + path, {
        method,
        body,
        credentials: "include",
        ...manner,
      }).catch(() => null);
      if (reply?.ok) readable += 1;
    }
  }

  const socket = new WebSocket(`${directory.replace("http", "ws")}/ws?beamId=${agent}`);
  const greeting = await new Promise((resolve, reject) => {
    socket.addEventListener("message", ({ data }) => resolve(JSON.parse(data)));
    socket.addEventListener("error", reject);
  });
  socket.close();
  return { readable, socketProven: greeting.proven };
}
