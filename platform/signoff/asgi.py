"""The ASGI application: pages and the API over HTTP, and the apps' WebSockets."""

import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.template.utils import get_app_template_dirs
from django.urls import re_path
from django.utils.module_loading import import_string
from servestatic import ServeStaticASGI


async def _refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


def _socket_router() -> URLRouter:
    routes = [route for name in settings.SOCKET_ROUTES for route in import_string(name)]
    return URLRouter([*routes, re_path("", _refuse_socket)])  # type: ignore[arg-type, list-item]


def _with_static_files(django_application: Any) -> Any:
    """Serve each app's static folder where it lies, so that there is nothing to collect."""
    # The names hold no hash, so a browser must ask each time whether its copy is still good.
    static = ServeStaticASGI(django_application, max_age=0, allow_all_origins=False)
    for directory in reversed(get_app_template_dirs("static")):
        static.add_files(directory, prefix=settings.STATIC_URL)
    return static


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signoff.settings")
# Django is set up first: the socket routes import models.
application = ProtocolTypeRouter(
    {"http": _with_static_files(get_asgi_application()), "websocket": _socket_router()}
)
