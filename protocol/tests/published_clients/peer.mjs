// Signs and checks frames with the published TypeScript client: one JSON request and one answer
// a line.

import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const entry = resolve(process.env.BEAM_TEST_NODE_MODULES, "beam-protocol-sdk/dist/index.js");
const sdk = await import(pathToFileURL(entry));
const identity = sdk.BeamIdentity.generate({ agentName: "node", orgName: "acme" });

const operations = {
  sign({ name, to, success, text, payload: json }) {
    const payload = JSON.parse(json);
    const from = identity.beamId;
    const intent = sdk.createIntentFrame({ intent: name, from, to, payload }, identity);
    const result = sdk.createResultFrame(
      { success, nonce: intent.nonce, payload, error: JSON.parse(text), latency: 7 },
      identity,
    );
    return {
      publicKey: identity.publicKeyBase64,
      intent: JSON.stringify(intent),
      result: JSON.stringify(result),
    };
  },

  receive({ message }) {
    const { frame, senderPublicKey } = JSON.parse(message);
    const verdict = sdk.validateIntentFrame(frame, senderPublicKey);
    return { ...verdict, payload: JSON.stringify(frame.payload) };
  },

  checkResult: ({ frame, publicKey }) => sdk.validateResultFrame(JSON.parse(frame), publicKey),

  respell: ({ json }) => JSON.stringify(JSON.parse(json)),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  console.log(JSON.stringify(operations[request.operation](request)));
}
