import { createSocket } from "node:dgram";
import { once } from "node:events";

/** A name server on loopback that answers every question with one TXT record, or none. */
export class Dns {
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
    const header = [query[0], query[1], 0x85, 0x80, 0, 1, 0, this.txt ? 1 : 0, 0, 0, 0, 0];
    if (!this.txt) return Buffer.from([...header, ...question]);
    // The question's name, TXT, IN, no time to live, and the lengths of the data and of its string.
    const record = [0xc0, 12, 0, 16, 0, 1, 0, 0, 0, 0, 0, this.txt.length + 1, this.txt.length];
    return Buffer.from([...header, ...question, ...record, ...Buffer.from(this.txt)]);
  }
}
