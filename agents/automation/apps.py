from django.apps import AppConfig


class AutomationConfig(AppConfig):
    name = "agents.automation"

    def ready(self) -> None:
        from agents.automation import signals  # noqa: F401  It connects its receiver.
