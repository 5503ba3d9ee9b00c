import { platform } from "#platform";
import { BeamError, messageOf } from "../errors.js";
import type { Signer } from "../platform/platform.js";
import { parseId } from "../protocol/ids.js";

/** What an identity file holds, for the command line and the published clients too. A secret. */
export interface IdentityData {
  beamId: string;
  publicKeyBase64: string;
  privateKeyBase64: string;
}

/** An agent's key, ready to sign with. */
export interface Identity {
  publicKey: string;
  sign: Signer;
  /** Where it is kept, unless the program keeps it. */
  file?: string;
}

/** The command line's default. It holds one agent, and a folder may have several. */
const COMMAND_LINE_FILE = "beam.identity.json";

/** A new identity, for a program that keeps it somewhere of its own. */
export async function generateIdentity(id: string): Promise<IdentityData> {
  return { beamId: parseId(id), ...(await platform.generateKeys()) };
}

/** The identity of `id`, from `source` or from where it is by default. A missing file is made. */
export async function openIdentity(id: string, source?: string | IdentityData): Promise<Identity> {
  if (typeof source === "object") return importIdentity(id, source, "the identity that was given");
  const file = await identityFile(id, source);
  return (await readIdentity(id, file)) ?? createIdentity(id, file);
}

/** The path of the identity file of `id`, whether or not that exists yet. */
export async function identityFile(id: string, given?: string): Promise<string> {
  const file = given || platform.variable("BEAM_IDENTITY") || (await defaultFile(id));
  if (!file.trim().startsWith("{")) return file;
  throw invalid("`identity` or BEAM_IDENTITY holds JSON: give a file's path, or parse the JSON");
}

export async function readIdentity(id: string, file: string): Promise<Identity | undefined> {
  const name = `the identity file ${file}`;
  const text = await platform.store.read(file).catch((error: unknown) => {
    throw invalid(
      `${name} cannot be read (${messageOf(error)}): let this user read it, ` +
        "or name another with `identity` or BEAM_IDENTITY",
    );
  });
  if (text === undefined) return undefined;
  return { ...(await importIdentity(id, parse(text), name)), file };
}

async function createIdentity(id: string, file: string): Promise<Identity> {
  const text = `${JSON.stringify(await generateIdentity(id), null, 2)}\n`;
  const cannot = (why: string): BeamError =>
    invalid(
      `the identity file ${file} cannot be written (${why}): ` +
        "name a place that can with `identity` or BEAM_IDENTITY",
    );
  await platform.store.create(file, text).catch((error: unknown) => {
    throw cannot(messageOf(error));
  });
  // Another process of the same agent may have been first.
  const identity = await readIdentity(id, file);
  if (!identity) throw cannot("it is a link that leads nowhere");
  return identity;
}

async function defaultFile(id: string): Promise<string> {
  const isOwn = await readIdentity(id, COMMAND_LINE_FILE).catch(() => undefined);
  return isOwn ? COMMAND_LINE_FILE : `${id}.identity.json`;
}

/** The parser's own error is dropped, since it quotes the text around the fault. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

async function importIdentity(id: string, data: unknown, name: string): Promise<Identity> {
  const damaged = (problem: string): BeamError =>
    invalid(`${name} ${problem}: restore it from a backup, or remove it and choose a new ID`);

  const fields = Object(data) as Record<string, unknown>;
  const owner = fields.beamId ?? fields.beam_id;
  const publicKey = fields.publicKeyBase64 ?? fields.public_key_base64;
  const privateKey = fields.privateKeyBase64 ?? fields.private_key_base64;
  if (
    typeof owner !== "string" ||
    typeof publicKey !== "string" ||
    typeof privateKey !== "string"
  ) {
    throw damaged("is not JSON with beamId, publicKeyBase64 and privateKeyBase64");
  }
  if (owner.trim().toLowerCase() !== id) {
    throw invalid(
      `${name} belongs to ${owner.trim()}, not ${id}: ` +
        "use that ID, or name another file with `identity` or BEAM_IDENTITY",
    );
  }
  const sign = await platform.signer(privateKey).catch(() => undefined);
  const signature = await sign?.(id).catch(() => undefined);
  if (!sign || !signature || !(await platform.verify(id, signature, publicKey))) {
    throw damaged("does not hold a pair of Ed25519 keys");
  }
  return { publicKey: publicKey.trim(), sign };
}

/** Where a rotation, here or on the command line, keeps the next key until the directory has it. */
export function nextFile(file: string): string {
  return file.replace(/[^/\\]*$/, "next.$&");
}

function invalid(message: string): BeamError {
  return new BeamError("INVALID_IDENTITY", message);
}
