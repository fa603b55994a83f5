from signoff.teamfile.layout import Layout, Look, Part

_HALF = Look(half=True)
_TOOLS = Look(code=True, empty="None")
_TIMES = ("timeout", "connect_timeout", "question_timeout")

SERVERS = Layout(
    title="MCP servers",
    blurb="Servers that bring tools of their own. Rules still decide each call.",
    icon="server",
    heading="Agents",
    empty="Add one to give agents the tools of a tracker, a wiki or a database.",
    removal="Calls to its tools that still wait will not run, and all its tokens are deleted.",
    parts=(
        Part("Server", ("name", "url", "allow_private", "untrusted")),
        Part("Credentials", ("token", "header", "token_env", "per_user")),
        Part("Command", ("command", "env", "pass_env"), "In place of an address", folded=True),
        Part(
            "What you vouch for",
            ("read_only", "repeatable", "parallel"),
            "Tools or patterns, one on each line",
            folded=True,
        ),
        Part("Connection", (*_TIMES, "handshake"), "Time limits and protocol", folded=True),
    ),
    looks={
        **dict.fromkeys(("name", "header", *_TIMES), _HALF),
        **dict.fromkeys(("read_only", "repeatable", "parallel"), _TOOLS),
        **dict.fromkeys(("command", "env", "pass_env"), Look(code=True, for_operator=True)),
        "url": Look(empty="https://", half=True),
        "token_env": Look(code=True, half=True, for_operator=True),
        "allow_private": Look(empty="Automatic", half=True, for_operator=True),
    },
)
