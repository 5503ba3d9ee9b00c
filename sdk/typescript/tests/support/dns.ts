import { createSocket } from "node:dgram";
import { once } from "node:events";

/** A name server on loopback that answers each question with one TXT record, or none. */
export class Dns {
  /** By name, for all the name servers of a test file. */
  static readonly zone = new Map<string, string>();
  /** For any other name. */
  txt?: string;
  readonly #socket = createSocket("udp4").unref();

  async listen() {
    this.#socket.on("message", (query, { port, address }) => {
      this.#socket.send(this.#answer(query), port, address);
    });
    await once(this.#socket.bind(0, "127.0.0.1"), "listening");
    return `127.0.0.1:${this.#socket.address().port}`;
  }

  #answer(query: Buffer) {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const txt = Dns.zone.get(nameIn(question)) ?? this.txt;
    const header = [query[0], query[1], 0x85, 0x80, 0, 1, 0, txt ? 1 : 0, 0, 0, 0, 0];
    if (!txt) return Buffer.from([...header, ...question]);
    // The question's name, TXT, IN, no time to live, and the lengths of the data and of its string.
    const record = [0xc0, 12, 0, 16, 0, 1, 0, 0, 0, 0, 0, txt.length + 1, txt.length];
    return Buffer.from([...header, ...question, ...record, ...Buffer.from(txt)]);
  }
}

function nameIn(question: Buffer) {
  const labels = [];
  for (let at = 0; question[at] > 0; at += question[at] + 1) {
    labels.push(question.toString("ascii", at + 1, at + 1 + question[at]));
  }
  return labels.join(".").toLowerCase();
}
