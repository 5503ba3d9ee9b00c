// The shell functions by which an example signs a body with the key in an identity file.

const SIGN = `  jq -r .privateKeyBase64 "$BEAM_IDENTITY" | base64 -d |
    openssl pkeyutl -sign -rawin -keyform DER -inkey /dev/stdin -in "$BODY" |`;

/** @type {Record<string, string>} By the function's name. */
export const SIGNERS = {
  signed: `# Adds a signature over the compact JSON with sorted keys.
signed() {
  BODY=$(mktemp)
  jq -acjS . > "$BODY"
${SIGN}
    openssl base64 -A | jq -R --slurpfile body "$BODY" '$body[0] + {signature: .}'
  rm "$BODY"
}`,

  key_signed: `# Adds a signature over an encryption key's fields, as a compact array.
key_signed() {
  BODY=$(mktemp)
  FIELDS=$(jq -c .)
  printf %s "$FIELDS" |
    jq -cj '["beam-encryption-key-1", .agent, .suite, .publicKey, .createdAt]' > "$BODY"
${SIGN}
    openssl base64 -A | jq -R --argjson fields "$FIELDS" '$fields + {signature: .}'
  rm "$BODY"
}`,

  beacon_signed: `hex() { od -An -v -tx1 | tr -d ' \\n'; }
raw_key() { jq -r .publicKeyBase64 "$BEAM_IDENTITY" | base64 -d | tail -c 32; }

# Adds the key's Beacon ID, the key as $2, and as $1 a signature over all the rest.
beacon_signed() {
  BODY=$(mktemp)
  jq -acjS --arg id "bcn_$(raw_key | openssl sha256 -binary | hex | cut -c -12)" \\
    --arg key "$(raw_key | hex)" ".agent_id = \\$id | .$2 = \\$key" > "$BODY"
${SIGN}
    hex | jq -R --slurpfile body "$BODY" "\\$body[0] + {$1: .}"
  rm "$BODY"
}`,
};

/** The fields that those functions add. */
export const SIGNERS_FIELDS = ["signature", "sig", "agent_id", "public_key_hex"];
