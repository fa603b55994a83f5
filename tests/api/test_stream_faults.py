import asyncio

from signoff.api.streams import event_stream


def test_a_fault_in_a_stream_is_logged_and_told_to_the_client(cast, kernel, caplog):
    async def chunks():
        yield "Half"
        raise KeyError("ours")

    async def read():
        response = event_stream(chunks(), cast.owner, lambda: None, lambda problem: problem.code)
        return [chunk async for chunk in response]

    assert asyncio.run(read())[1:] == [b"Half", b"stream_failed"]
    assert "KeyError" in caplog.text
