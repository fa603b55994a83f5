from django.apps import AppConfig


class SharingConfig(AppConfig):
    name = "agents.sharing"

    def ready(self) -> None:
        from agents.sharing import signals  # noqa: F401  It connects its receivers.
