"""Every limit on input and work. ``SIGNOFF_LIMIT_<NAME>`` in the environment changes one."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Self

from django.core.exceptions import ImproperlyConfigured

MEGABYTE = 1024 * 1024
_PREFIX = "SIGNOFF_LIMIT_"


@dataclass(frozen=True)
class Limits:
    message_bytes: int = MEGABYTE
    socket_message_bytes: int = MEGABYTE
    slow_client_seconds: int = 30
    upload_bytes: int = 50 * MEGABYTE
    attachments_per_message: int = 20
    image_pixels: int = 80_000_000
    stored_image_bytes: int = 1024 * MEGABYTE
    workspace_bytes: int = 1024 * MEGABYTE
    team_folder_bytes: int = 5120 * MEGABYTE
    checkpoint_file_bytes: int = 10 * MEGABYTE
    checkpoint_bytes: int = 256 * MEGABYTE
    team_file_bytes: int = MEGABYTE
    nesting: int = 64
    requests_per_minute: int = 1200
    tokens_per_member: int = 100
    service_accounts: int = 100
    idempotency_hours: int = 24
    queued_messages: int = 100
    formatting_bytes: int = 16 * 1024
    context_bytes: int = 128 * 1024
    caller_tools: int = 64
    caller_tools_bytes: int = 128 * 1024
    caller_wait_seconds: int = 7 * 24 * 3600
    rounds: int = 50
    tools_offered: int = 40
    calls_per_round: int = 100
    frame_depth: int = 5
    subagents_at_once: int = 4
    frames_per_turn: int = 50
    self_started_turns: int = 10
    goal_turns: int = 50
    goal_characters: int = 4000
    fork_rows: int = 10_000
    fork_characters: int = 50_000_000
    summary_seconds: int = 300
    result_characters: int = 30_000
    plan_characters: int = 16_000
    result_bytes: int = 10 * MEGABYTE
    shell_seconds: int = 120
    shell_foreground_seconds: int = 600
    shell_background_seconds: int = 4 * 3600
    shell_memory_bytes: int = 2048 * MEGABYTE
    shell_processes: int = 256
    shell_tmp_bytes: int = 256 * MEGABYTE
    shell_commands_at_once: int = 16
    skills: int = 200
    skill_files: int = 500
    skill_bytes: int = 10 * MEGABYTE
    notes: int = 5000
    webhooks: int = 20
    webhook_deliveries: int = 10_000
    oidc_sign_in_seconds: int = 24 * 3600
    automations: int = 50
    schedule_runs_per_hour: int = 12
    trigger_payload_bytes: int = 256 * 1024
    trigger_deliveries_per_minute: int = 60
    trigger_runs_at_once: int = 50
    request_lifetime_seconds: int = 7 * 24 * 3600

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        names = {_PREFIX + field.name.upper(): field.name for field in fields(cls)}
        values = {}
        for variable, given in environment.items():
            if not (variable.startswith(_PREFIX) and (text := given.strip())):
                continue
            if variable not in names:  # Or a misspelt limit would silently keep its default.
                [nearest] = get_close_matches(variable, names, n=1, cutoff=0)
                raise ImproperlyConfigured(f"{variable} is not a limit. Did you mean {nearest}?")
            if not (text.isdecimal() and len(text) <= 18 and int(text) > 0):
                raise ImproperlyConfigured(
                    f"{variable} must be a whole number above zero, not {text!r}."
                )
            values[names[variable]] = int(text)
        return cls(**values)
