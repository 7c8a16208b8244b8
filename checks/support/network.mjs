// Servers of our own, on loopback.

import { once } from "node:events";
import http from "node:http";

/**
 * A proxy that adds a bearer token, for tools that cannot send one. Every other header, Host and Origin among them,
 * passes exactly as it came.
 * @param {{ origin: string, token: string }} target
 */
export async function startTokenProxy({ origin, token }) {
  const { hostname, port } = new URL(origin);
  const server = http.createServer((request, response) => {
    const headers = [...request.rawHeaders, "Authorization", `Bearer ${token}`];
    const onward = http.request({ hostname, port, path: request.url, method: request.method, headers, agent: false });
    onward.on("response", (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.rawHeaders).flushHeaders();
      reply.pipe(response);
    });
    onward.on("error", () => response.destroy());
    response.on("close", () => onward.destroy());
    request.pipe(onward);
  });
  return { origin: `http://${await listen(server)}`, stop: () => server.close().closeAllConnections() };
}

/** A free loopback address, for a server whose address must be known before it starts. */
export async function freeAddress() {
  const server = http.createServer();
  const address = await listen(server);
  await once(server.close(), "close");
  return address;
}

/** @param {http.Server} server */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}
