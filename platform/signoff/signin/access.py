from collections.abc import Callable
from functools import wraps

from allauth.account.decorators import reauthentication_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from signoff.accounts.access import to_sign_in

View = Callable[[HttpRequest], HttpResponse]


def confirmed_post(view: View) -> View:
    """For a change to how someone signs in. It waits until they have shown again who they are."""
    guarded: View = reauthentication_required(view)

    @require_POST
    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponse:
        return guarded(request) if request.user.is_authenticated else to_sign_in(request)

    return wrapper
