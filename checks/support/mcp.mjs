// MCP over HTTP with no client library, so that a check decides exactly what is sent.

import assert from "node:assert/strict";

/** @typedef {{ url: string, token: string, revision?: string, signal?: AbortSignal, extraHeaders?: Record<string, string> }} Endpoint */

export const OLD_REVISION = "2025-11-25";
export const NEW_REVISION = "2026-07-28";
export const clientInfo = { name: "errand-checks", version: "1.0.0" };

let lastId = 0;

/**
 * Posts one JSON-RPC message, and gives the HTTP response, whatever its status.
 * @param {Endpoint} endpoint
 * @param {{ id?: number, method: string, params?: Record<string, any> }} message
 */
export function post(
  { url, token, revision = OLD_REVISION, signal = AbortSignal.timeout(120_000), extraHeaders },
  { id, method, params },
) {
  const headers = new Headers({
    accept: "application/json, text/event-stream",
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    ...extraHeaders,
  });
  // The header came with 2025-06-18, and is sent only once a revision has been agreed.
  if (revision >= "2025-06-18" && method !== "initialize") headers.set("mcp-protocol-version", revision);
  if (revision >= NEW_REVISION) {
    headers.set("mcp-method", method);
    if (params?.name) headers.set("mcp-name", params.name);
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": revision,
      "io.modelcontextprotocol/clientInfo": clientInfo,
      "io.modelcontextprotocol/clientCapabilities": {},
      ...params?._meta,
    };
    params = { ...params, _meta };
  }
  const body = JSON.stringify({ jsonrpc: "2.0", id, method, params });
  return fetch(url, { method: "POST", headers, body, signal });
}

/**
 * Makes one request, and gives its result. An HTTP or JSON-RPC error throws.
 * @param {Endpoint} endpoint
 * @param {string} method
 * @param {Record<string, unknown>} [params]
 * @returns {Promise<any>}
 */
export async function request(endpoint, method, params) {
  const id = ++lastId;
  const response = await post(endpoint, { id, method, params });
  const text = await response.text();
  assert.equal(response.status, 200, `${method} got ${response.status}: ${text}`);
  const reply = JSON.parse(text);
  assert.ok(reply.id === id && "result" in reply, `${method} got ${text}`);
  return reply.result;
}

/**
 * Calls the `code` tool. `text` is the first block, and `further` the rest.
 * @param {Endpoint} endpoint
 * @param {string | Record<string, unknown>} input A program, or all the tool's arguments.
 */
export async function callCode(endpoint, input) {
  const args = typeof input === "string" ? { code: input } : input;
  /** @type {{ content: { text: string }[], isError?: boolean }} */
  const result = await request(endpoint, "tools/call", { name: "code", arguments: args });
  const [text, ...further] = result.content.map((block) => block.text);
  return { isError: result.isError ?? false, text, further };
}

/**
 * Runs a program that must succeed with anything but a string, and gives its value.
 * @param {Endpoint} endpoint
 * @param {string} program
 * @returns {Promise<any>}
 */
export async function evaluate(endpoint, program) {
  const { isError, text } = await callCode(endpoint, program);
  assert.ok(!isError, text);
  return JSON.parse(text);
}
