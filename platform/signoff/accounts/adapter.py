from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from signoff.accounts.links import set_password
from signoff.accounts.models import User

_OBVIOUS = ("account/messages/logged_in.txt", "account/messages/logged_out.txt")


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def set_password(self, user: User, password: str) -> None:
        set_password(user, password, actor=user)

    def add_message(
        self,
        request: HttpRequest,
        level: int,
        message_template: str = "",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if message_template not in _OBVIOUS:
            super().add_message(request, level, message_template, *args, **kwargs)
