from signoff.audit.summaries import Wording

WORDINGS = {
    "mcp.listed": Wording(
        lambda facts: f"The MCP server {facts['server']} listed {len(facts['tools'])} tools"
    ),
    "mcp.tools_changed": Wording(
        lambda facts: f"The MCP server {facts['server']} changed {', '.join(facts['changes'])}"
    ),
    "mcp.changes_reviewed": Wording("{who} reviewed the changes of the MCP server {server}"),
    "mcp.token_given": Wording("{who} entered their token for the MCP server {server}"),
    "mcp.token_removed": Wording("{who} removed their token for the MCP server {server}"),
}
