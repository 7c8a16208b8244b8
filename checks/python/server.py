"""An MCP server on the official Python SDK, over streamable HTTP. Usage: server.py PORT"""

import sys

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("rates")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def convert(amount: float, currency: str) -> dict[str, float]:
    """Converts an amount to euros."""
    return {"euros": amount * {"USD": 0.5}[currency]}


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
