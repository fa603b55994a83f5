"""What models and users are told about servers."""

DOWN = "The MCP server {server} is not available. {problem}"
DOWN_FOR_MODEL = "{notice} In this turn its tools ({server}__*) may be missing or fail."
SLOW = "It has not answered yet."
RESTLESS = (
    "It has changed its tools too much today. It is used again tomorrow, or once an admin has "
    "reviewed the changes."
)
NO_TOKEN = (
    "The MCP server {server} needs a token of your own. Enter it under Connections in the "
    "personal settings."
)
NO_TOKEN_FOR_MODEL = (
    "The tools of the MCP server {server} are not offered until the user has entered a token for "
    "it, under Connections in the personal settings."
)
NOT_SENT = "Nothing was sent. {notice}"
MISNAMED = "Nothing was sent. The argument {theirs} is called {ours} here."
REDEFINED = "The MCP server {server} has changed or removed {tool}, so the call was not sent."
REDEFINED_FOR_MODEL = "{notice} Read the tool's definition again before you call it."
LOST = "The MCP server {server} did not finish the call. {problem}"
TIMED_OUT = "It gave no result within {seconds} s, and was told to stop."
REFUSED = "The MCP server answered with an error: {message}"
QUESTION_TITLE = "The MCP server {server} asks"
NO_CONTENT = "The tool returned nothing."
LEFT_OUT = "[{what} was left out: {reason}]"
IMAGE = "[Image {number} is attached.]"
