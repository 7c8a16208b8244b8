"""Lists the tools and runs programs with the official Python client.

The job comes as JSON on standard input, and clients.test.mjs judges what is printed.
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def converse(url: str, token: str, mode: str, programs: list[str]) -> dict[str, object]:
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        listing = await client.list_tools()
        results = [await client.call_tool("code", {"code": program}) for program in programs]
        return {
            "revision": client.protocol_version,
            "tools": [tool.model_dump(mode="json", by_alias=True) for tool in listing.tools],
            "results": [result.model_dump(mode="json", by_alias=True) for result in results],
        }


if __name__ == "__main__":
    json.dump(asyncio.run(converse(**json.load(sys.stdin))), sys.stdout)
