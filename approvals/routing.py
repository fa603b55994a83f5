from django.urls import path

from approvals.consumers import InboxConsumer

urlpatterns = [path("ws/inbox", InboxConsumer.as_asgi())]  # type: ignore[arg-type]
