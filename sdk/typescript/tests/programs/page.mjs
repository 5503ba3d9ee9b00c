// What a page does with the SDK. The test bundles it, and calls `visit`.
import { Agent } from "beam-agent";

export async function visit(id, peer) {
  const me = new Agent(id).on("title", () => globalThis.document.title);
  await me.start();
  const files = [new File(["from a page"], "note.txt")];
  const call = await me.send(peer, "shout", { word: "grüß" }, { files });
  let streamed = "";
  for await (const event of call) streamed += event.text ?? "";
  const result = await call.result();
  const { publicKey } = await me.lookup(id);
  await me.close();
  return { streamed, title: result.title, file: await result.files[0].text(), publicKey };
}
