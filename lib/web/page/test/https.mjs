// A loopback reverse proxy that ends TLS, as one in front of fl serve does.
import { execFileSync } from "node:child_process";
import { createHash, createPublicKey } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";

function selfSigned() {
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=localhost -keyout -";
  const pem = execFileSync("openssl", flags.split(" "), { stdio: "pipe" });
  return { key: pem, cert: pem };
}

export class HttpsProxy {
  /** The port that requests are passed on to. */
  target;
  #identity = selfSigned();
  #server = createServer(this.#identity, (incoming, outgoing) => this.#pass(incoming, outgoing));

  /** The flag with which Chromium trusts this proxy's certificate, and no other that is self-signed. */
  get trustFlag() {
    const publicKey = createPublicKey(this.#identity.key).export({ type: "spki", format: "der" });
    return `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`;
  }

  /** Starts it, and returns its host and port. */
  async open() {
    this.#server.on("upgrade", (incoming, client) => this.#tunnel(incoming, client));
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `127.0.0.1:${this.#server.address().port}`;
  }

  close() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  #pass(incoming, outgoing) {
    const headers = { ...incoming.headers, "x-forwarded-proto": "https" };
    const passed = request({ host: "127.0.0.1", port: this.target, method: incoming.method, path: incoming.url, headers, agent: false });
    passed.on("response", (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)));
    passed.on("error", () => outgoing.destroy());
    outgoing.on("close", () => passed.destroy());
    incoming.pipe(passed);
  }

  #tunnel(incoming, client) {
    const server = connect(this.target, "127.0.0.1");
    const headers = Object.entries(incoming.headers).map(([name, value]) => `${name}: ${value}`);
    server.write([`GET ${incoming.url} HTTP/1.1`, ...headers, "", ""].join("\r\n"));
    client.pipe(server).pipe(client);
    client.on("error", () => server.destroy());
    server.on("error", () => client.destroy());
  }
}
