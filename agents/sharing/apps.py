from django.apps import AppConfig


class SharingConfig(AppConfig):
    name = "agents.sharing"

    def ready(self) -> None:
        from agents.sharing import memberships  # noqa: F401
