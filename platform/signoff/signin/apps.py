from django.apps import AppConfig


class SigninConfig(AppConfig):
    name = "signoff.signin"

    def ready(self) -> None:
        from signoff.signin import second_factor  # noqa: F401
