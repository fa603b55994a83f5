"""How models, tools and agents appear in the settings pages."""

from agents.providers.types import Api
from signoff.teamfile.layout import Layout, Look, Part

_HALF = Look(half=True)
_PRIVATE = Look(empty="Automatic", half=True, for_operator=True)
_VARIABLE = Look(code=True, half=True, for_operator=True)
_SAMPLING = ("temperature", "max_output_tokens", "reasoning_effort")
API_LABELS: dict[str, str] = {
    Api.OPENAI_CHAT: "OpenAI Chat Completions",
    Api.OPENAI_RESPONSES: "OpenAI Responses",
    Api.ANTHROPIC: "Anthropic Messages",
    Api.DEMO: "Scripted demo",
}


def _sampling(empty: str) -> dict[str, Look]:
    return dict.fromkeys(_SAMPLING, Look(empty=empty, half=True, labels={"xhigh": "Extra high"}))


MODELS = Layout(
    blurb="The language models that your agents run on.",
    icon="chip",
    heading="Agents",
    empty="An agent needs a model: a provider's, or one on a server of your own.",
    removal="Its stored key is deleted.",
    parts=(
        Part("Model", ("name", "api", "model", "context_window", "fallbacks", "vision")),
        Part("Connection", ("base_url", "api_key", "api_key_env", "allow_private")),
        Part("Prices", ("prices",), "What budgets count it at", folded=True),
        Part("Sampling", _SAMPLING, "Temperature, length and reasoning", folded=True),
        Part(
            "Time limits",
            ("first_token_timeout", "progress_timeout", "timeout"),
            "How long a request may take",
            folded=True,
        ),
        Part(
            "Compatibility",
            ("replay_reasoning", "strict_roles", "native_schema"),
            "For servers with special needs",
            folded=True,
        ),
    ),
    looks={
        **dict.fromkeys(("name", "model", "context_window"), _HALF),
        **dict.fromkeys(("first_token_timeout", "progress_timeout", "timeout"), _HALF),
        **dict.fromkeys(("prices.input", "prices.output"), _HALF),
        **_sampling("The provider's default"),
        "prices.cached": Look(empty="As input", half=True),
        "api": Look(labels=API_LABELS, half=True),
        "base_url": Look(empty="OpenAI's or Anthropic's own"),
        "api_key_env": _VARIABLE,
        "allow_private": _PRIVATE,
        "fallbacks": Look(ordered=True),
    },
)

TOOLS = Layout(
    blurb="Your own services, for agents to call. Each call posts its arguments as JSON.",
    icon="plug",
    heading="Agents",
    empty="Agents have built-in tools for files and questions. Add one to reach your own systems.",
    removal="Calls to it that still wait will not run, and its stored token is deleted.",
    parts=(
        Part("What the model sees", ("name", "description", "parameters")),
        Part("Connection", ("url", "timeout", "bearer_token", "bearer_token_env", "allow_private")),
        Part("Behaviour", ("read_only", "untrusted", "repeatable", "parallel")),
    ),
    looks={
        "name": _HALF,
        "url": Look(empty="https://", half=True),
        "timeout": _HALF,
        "parameters": Look(code=True, tall=True, empty='{"type": "object", "properties": {}}'),
        "bearer_token_env": _VARIABLE,
        "allow_private": _PRIVATE,
    },
)

AGENTS = Layout(
    blurb="Who your team can talk to. Each has instructions, a model and tools.",
    icon="agent",
    heading="Agents",
    empty="An agent is a model with instructions and tools.",
    removal="Its sessions stay readable, and go on if an agent of this name is added again.",
    parts=(
        Part("Agent", ("name", "model", "description", "instructions", "lock_model")),
        Part(
            "What it may use",
            ("tools", "subagents", "web_search", "network"),
            "Rules still decide each tool call.",
        ),
        Part(
            "Turns",
            ("max_rounds", "deadline", "required_tool", "summary_model", "reminder"),
            "Limits, a required tool and a reminder",
            folded=True,
        ),
        Part("Sampling", _SAMPLING, "Where it differs from its model", folded=True),
    ),
    looks={
        **dict.fromkeys(("name", "model", "deadline"), _HALF),
        "required_tool": Look(offers="tools", strict=True, half=True),
        **_sampling("The model's"),
        "instructions": Look(tall=True),
        "network": Look(for_operator=True),
        "tools": Look(offers="tools", empty="Patterns, such as crm_*"),
        "max_rounds": Look(empty="The site's limit", half=True),
        "summary_model": Look(empty="Its own model", half=True),
    },
)

JOBS = Layout(
    blurb="Which models describe images, draw them, and give sessions their titles.",
    icon="image",
    heading="Agents",
    order=9,
    empty="Name a model to describe images, to generate them, or to write sessions' titles.",
    parts=(Part("Job", ("name", "model")),),
    looks={
        "name": Look(
            half=True,
            labels={
                "describe_images": "Describe images",
                "generate_images": "Generate images",
                "write_titles": "Write titles",
            },
        ),
        "model": _HALF,
    },
)
