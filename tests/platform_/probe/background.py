from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.urls import path

from signoff.accounts.models import User
from signoff.celery import app


class Service:
    async def start(self):
        print(f"service started for {settings.WORKER_CAPACITY}", flush=True)

    async def stop(self):
        print("service stopped", flush=True)


class Length(AsyncWebsocketConsumer):
    async def receive(self, text_data):
        await self.send(str(len(text_data)))


@app.task(name="probe")
def probe(word):
    print(f"task {word} saw {User.objects.count()} users", flush=True)


sockets = [path("ws/length", Length.as_asgi())]
