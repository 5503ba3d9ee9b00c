import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import type { AgentOptions, Handler } from "beam-agent";
import { Directory, newId, OPERATOR_TOKEN } from "./directory.js";
import { Dns } from "./dns.js";

/** A directory that federates, whose org `acme` is at a domain of its own. */
export class Site {
  private constructor(
    readonly directory: Directory,
    private readonly ownersKey: string,
  ) {}

  static async start(domain: string) {
    const listen = `127.0.0.1:${await freePort()}`;
    const directory = await Directory.start({
      BEAM_FEDERATION: "open",
      BEAM_FEDERATION_ALLOW: "127.0.0.0/8",
      BEAM_LISTEN: listen,
      BEAM_PUBLIC_URL: `http://${listen}`,
      BEAM_WEBHOOK_ALLOW: "127.0.0.1",
    });
    const owner = await directory.agent();
    await directory.request(OPERATOR_TOKEN, "PUT", "/admin/orgs/acme", { owner: owner.id });
    const proof = await owner.domain.claim(domain);
    Dns.zone.set(proof.txtName, proof.txtValue);
    await owner.domain.check();
    const { apiKey } = await owner.keys.createApiKey({ scope: "full" });
    const record = await directory.request(apiKey, "PUT", "/orgs/acme/federation", {});
    Dns.zone.set(record.txtName, record.txtValue);
    await directory.request(apiKey, "GET", "/orgs/acme/federation");
    return new Site(directory, apiKey);
  }

  /** A member of the org that has started, and that agents at other directories may write to. */
  async member(handlers: Record<string, Handler> = {}, options?: AgentOptions & { id?: string }) {
    const { directory, ownersKey } = this;
    const { token } = await directory.request(ownersKey, "POST", "/orgs/acme/invitations", {});
    const agent = await directory.agent(handlers, { id: newId(), invitation: token, ...options });
    const rule = await agent.rules.allow("*@*");
    return { agent, address: String(agent.address), rule };
  }
}

/** The public URL must be known before the directory starts. */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
