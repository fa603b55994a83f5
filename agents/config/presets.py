"""What first-run set-up knows about each provider."""

from dataclasses import dataclass

from agents.config.models import BASE_URLS
from agents.providers.types import Api


@dataclass(frozen=True)
class Preset:
    key: str
    label: str
    api: Api = Api.OPENAI_CHAT
    base_url: str = ""
    address_hint: str = ""
    models: tuple[str, ...] = ()  # The first is filled in, and the rest are offered.
    model_hint: str = ""
    window_hint: str = "In tokens. If empty, the model's own, or 128k."
    context_window: str = ""
    needs_key: bool = False
    key_variable: str = ""
    # False where a model that cannot see may be sent images without any complaint.
    vision: bool = True
    # True where a late system message is moved to the top, again without a complaint.
    strict_roles: bool = False


_PRESETS = (
    Preset(
        "openai",
        "OpenAI",
        Api.OPENAI_RESPONSES,
        BASE_URLS[Api.OPENAI_RESPONSES],
        models=("gpt-6.2-sol", "gpt-6.3-astra", "gpt-6.1-terra", "gpt-6-luna"),
        needs_key=True,
        key_variable="OPENAI_API_KEY",
    ),
    Preset(
        "anthropic",
        "Anthropic",
        Api.ANTHROPIC,
        BASE_URLS[Api.ANTHROPIC],
        models=("claude-sonnet-5-5", "claude-opus-5-5", "claude-fable-5-2", "claude-haiku-5-5"),
        needs_key=True,
        key_variable="ANTHROPIC_API_KEY",
    ),
    Preset(
        "gemini",
        "Gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        models=("gemini-3.8-flash", "gemini-3.5-flash-lite"),
        needs_key=True,
    ),
    Preset(
        "openrouter",
        "OpenRouter",
        base_url="https://openrouter.ai/api/v1",
        models=("anthropic/claude-sonnet-5.5",),
        model_hint="Any model that can call tools, as provider/model.",
        needs_key=True,
    ),
    Preset(
        "azure",
        "Azure OpenAI",
        # Under Chat Completions, GPT-5.4 and later refuse tools while they reason.
        Api.OPENAI_RESPONSES,
        address_hint="Your resource's endpoint, like https://NAME.openai.azure.com.",
        model_hint="The name of your deployment.",
        needs_key=True,
    ),
    Preset(
        "ollama",
        "Ollama",
        base_url="http://localhost:11434/v1",
        model_hint="A model that can call tools, as “ollama list” names it.",
        window_hint="In tokens. Match OLLAMA_CONTEXT_LENGTH: Ollama silently drops what is beyond.",
        context_window="4096",
        vision=False,
        strict_roles=True,
    ),
    Preset(
        "llamacpp",
        "llama.cpp",
        base_url="http://localhost:8080/v1",
        address_hint="Start llama-server with --jinja, so that the model can call tools.",
        models=("local",),
        model_hint="Any name will do if the server has one model.",
        window_hint="In tokens. Match the server's --ctx-size.",
        context_window="8192",
    ),
    Preset(
        "vllm",
        "vLLM",
        base_url="http://localhost:8001/v1",
        address_hint="Start vLLM with --enable-auto-tool-choice and a --tool-call-parser, "
        "on another port than Signoff's.",
        model_hint="The name that the server serves it under.",
        window_hint="In tokens. Match the server's --max-model-len.",
        context_window="32768",
    ),
    Preset("other", "Other", address_hint="The base URL, which usually ends in /v1."),
)
PRESETS = {preset.key: preset for preset in _PRESETS}
