// A loopback proxy that behaves as a phone's network can.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export class Network {
  /** The port that connections are passed on to. */
  target;
  #links = new Set();
  #stalled = false;
  #cut = false;
  #cutsReplyTo;
  #server = createServer((client) => this.#accept(client));

  /** Starts it, and returns its host and port. */
  async open() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `127.0.0.1:${this.#server.address().port}`;
  }

  close() {
    this.drop();
    this.#server.close();
  }

  /** Holds all bytes, in both directions and on new connections too, and closes nothing. */
  stall() {
    this.#stalled = true;
    this.#links.forEach((link) => link.sockets.forEach((socket) => socket.pause()));
  }

  /** Delivers what was held. With onlyNew, the old connections stay silent for good, as after a change of address. */
  restore({ onlyNew = false } = {}) {
    this.#stalled = false;
    this.#cut = false;
    if (!onlyNew) this.#links.forEach((link) => link.sockets.forEach((socket) => socket.resume()));
  }

  /** Closes every connection. */
  drop() {
    this.#links.forEach((link) => link.sockets.forEach((socket) => socket.destroy()));
  }

  /** Closes every connection, and each new one until it is restored. */
  cut() {
    this.#cut = true;
    this.drop();
  }

  /** Delivers the next request that matches, and closes its connection in place of the reply. */
  loseReplyTo(pattern) {
    this.#cutsReplyTo = pattern;
  }

  #accept(client) {
    if (this.#cut) return client.destroy();
    const server = connect(this.target, "127.0.0.1");
    const link = { sockets: [client, server], losesReply: false };
    this.#links.add(link);
    client.on("data", (bytes) => {
      if (this.#cutsReplyTo?.test(bytes.toString())) {
        this.#cutsReplyTo = undefined;
        link.losesReply = true;
      }
      server.write(bytes);
    });
    server.on("data", (bytes) => (link.losesReply ? client.destroy() : client.write(bytes)));
    for (const socket of link.sockets) {
      socket.on("error", () => {}); // a close follows
      socket.on("close", () => {
        link.sockets.forEach((other) => other.end());
        this.#links.delete(link);
      });
      if (this.#stalled) socket.pause();
    }
  }
}
