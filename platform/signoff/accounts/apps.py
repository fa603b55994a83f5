from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "signoff.accounts"

    def ready(self) -> None:
        from signoff.accounts import departures  # noqa: F401
