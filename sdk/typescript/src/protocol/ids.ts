import { BeamError } from "../errors.js";

const BEAM_ID = /^[a-z0-9_-]{1,63}@([a-z0-9_-]{1,63}\.)?beam\.directory$/i;

/** The ID as the directory spells it: trimmed and in lower case. */
export function parseId(text: string): string {
  const id = String(text).trim();
  if (BEAM_ID.test(id)) return id.toLowerCase();
  throw new BeamError(
    "INVALID_ID",
    `${JSON.stringify(id)} is no Beam ID: write agent@org.beam.directory or ` +
      "agent@beam.directory, with 1 to 63 of a-z, 0-9, _ and - in each name",
  );
}
