import { platform } from "#platform";
import type { AgentRecord, Profile } from "../directory/records.js";
import { BeamError, hasCode, orNull } from "../errors.js";
import type { Account } from "./account.js";
import { nextFile, readIdentity, type Identity } from "./identity.js";

export interface Application extends Profile {
  invitation?: string;
}

interface Registered extends AgentRecord {
  unconfirmed?: string;
}

/** Registers the agent under `identity`, or brings its profile up to date. */
export async function register(
  account: Account,
  identity: Identity,
  application: Application,
): Promise<void> {
  try {
    await registerAs(account, identity, application);
  } catch (error) {
    if (!hasCode(error, "ID_TAKEN")) throw error;
    const { file } = identity;
    if (file && (await finishRotation(account, file, application))) return;
    throw new BeamError(
      "ID_TAKEN",
      `${account.id} belongs to another key than that in ${file ?? "the given identity"}: ` +
        "name the file that registered it with `identity` or BEAM_IDENTITY, or choose another ID",
    );
  }
}

async function registerAs(
  account: Account,
  identity: Identity,
  application: Application,
): Promise<void> {
  account.useIdentity(Promise.resolve(identity));
  const body = { ...application, beamId: account.id, publicKey: identity.publicKey, apiKey: false };
  const request = { method: "POST", path: "/agents/register", body } as const;
  const reply = await orNull(account.directory.http.json<Registered>(request), "UNAUTHORIZED");
  // Proof is needed to change the profile, and to confirm an ID that has come back from deletion.
  const record = reply && !reply.unconfirmed ? reply : await account.json<Registered>(request);
  account.address = record.address;
}

/** A rotation that was cut off may have reached the directory, and left its key beside `file`. */
async function finishRotation(
  account: Account,
  file: string,
  application: Application,
): Promise<boolean> {
  const next = await readIdentity(account.id, nextFile(file));
  const record = next && (await account.directory.lookup(account.id));
  if (!next || record?.publicKey !== next.publicKey) return false;
  await platform.store.move(nextFile(file), file);
  await registerAs(account, { ...next, file }, application);
  return true;
}
