import asyncio
from uuid import uuid4

from signoff.push import Feed, Subscription, _Hub

NEWS, KEY = Feed("news"), uuid4()


def test_installations_that_share_a_redis_server_do_not_hear_each_other(redis_server, settings):
    def follower_in(database):
        settings.REDIS_URL = url = redis_server.url.removesuffix("0") + database
        layer = {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer"}
        settings.CHANNEL_LAYERS = {"default": layer | {"CONFIG": {"hosts": [url]}}}
        hub, subscription = _Hub(), Subscription()
        hub.followers(NEWS)[KEY.hex] = {subscription}
        return hub, subscription

    async def senders_heard(hub, subscription, name):
        """Up to its own push. Redis delivers in order, so any earlier one has come by then."""
        heard = set()
        while name not in heard:
            hub.publish(NEWS, KEY, {"from": name})
            taking = asyncio.create_task(subscription.take())
            await asyncio.wait([taking], timeout=0.1)  # One sent before it has joined is lost.
            heard |= set() if taking.cancel() else {push["from"] for push in taking.result()}
        return heard

    async def listen():
        live, copy = follower_in("0"), follower_in("1")
        try:
            turns = [(*copy, "ready"), (*live, "live"), (*copy, "copy")]
            return [await asyncio.wait_for(senders_heard(*turn), 20) for turn in turns]
        finally:
            await live[0].close()
            await copy[0].close()

    assert "live" not in asyncio.run(listen())[-1]
