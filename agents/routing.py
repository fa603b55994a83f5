from django.urls import path

from agents.consumers import SessionConsumer

urlpatterns = [path("ws/sessions/<id>", SessionConsumer.as_asgi())]  # type: ignore[arg-type]
