"""The ASGI application: pages and the API over HTTP, and the apps' WebSockets."""

import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import re_path
from django.utils.module_loading import import_string


async def _refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


def _socket_router() -> URLRouter:
    routes = [route for name in settings.SOCKET_ROUTES for route in import_string(name)]
    return URLRouter([*routes, re_path("", _refuse_socket)])  # type: ignore[arg-type]


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signoff.settings")
# Django is set up first: the socket routes import models.
application = ProtocolTypeRouter({"http": get_asgi_application(), "websocket": _socket_router()})
