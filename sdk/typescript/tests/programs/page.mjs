// What a page does with the SDK. The test bundles it, and calls `visit`.
import { Agent } from "beam-agent";

export async function visit(id, peer, sealed) {
  const me = new Agent(id, { sealed }).on("title", () => globalThis.document.title);
  await me.start();
  const files = [new File(["from a page"], "note.txt")];
  const call = await me.send(peer, "shout", { word: "grüß" }, { files, sealed });
  let streamed = "";
  for await (const event of call) streamed += event.text ?? "";
  const result = await call.result();
  const { publicKey, encryptionKey } = await me.lookup(id);
  // By its nonce alone, which for a sealed call needs the key in local storage.
  const { title } = await me.follow(call.nonce).result();
  await me.close();
  return { streamed, title, file: await result.files[0].text(), publicKey, encryptionKey };
}
