"""Heedful for other programs: REST, the chat proxy, the page and MCP."""
