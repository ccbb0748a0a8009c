"""lemmabot inside a coding agent's loop: the hook, the MCP server, and the hosts' settings."""
