"""Having an image described, once, for models that cannot see it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings

from agents.attachments.keeping import read_images
from agents.attachments.models import Attachment
from agents.context import texts
from agents.endpoints import endpoints_for_job
from agents.kernel.change import Change
from agents.kernel.errands import Errand
from agents.kernel.lease import Lease
from agents.kernel.state import FrameState
from agents.models import Job, ModelCall
from agents.providers.types import Endpoint, Image, ModelError, Prompt, Stop, UserItem
from signoff.text import clean_text, shorten

MOST_CHARACTERS = 8000

_DROPPED = "Its stored copy has made room for newer images. Attach it again."
_NOBODY = "An admin can name a model that sees for the job describe_images."


class Describer:
    """What it has failed at, it does not try again until the frame's loop next starts."""

    def __init__(self, lease: Lease, state: FrameState) -> None:
        self._lease = lease
        self._state = state
        self._descriptions: dict[str, str] = {}
        self._tried: set[str] = set()
        # Why an image has no description.
        self.trouble = ""

    async def describe(self, images: Sequence[Image]) -> dict[str, str]:
        """The descriptions that there are, by the images' ids. Raises an ``Objection``."""
        if new := {image.id: image for image in images if image.id not in self._tried}:
            self._descriptions |= await self._lease.read(_read_descriptions, list(new))
            if missing := [image for id, image in new.items() if id not in self._descriptions]:
                await self._write_all(missing)
            self._tried.update(new)
        return self._descriptions

    async def _write_all(self, images: list[Image]) -> None:
        team_id, job = self._state.session.team_id, Job.Name.DESCRIBE_IMAGES
        named = await self._lease.read(endpoints_for_job, team_id, job)
        if not (endpoints := [endpoint for endpoint in named if endpoint.vision]):
            self.trouble = _NOBODY
            return
        seconds = settings.LIMITS.summary_seconds
        try:
            for image in images:
                async with asyncio.timeout(seconds):
                    await self._write(image, endpoints)
        except TimeoutError:
            self.trouble = f"No description was written within {seconds} seconds."
        except ModelError as error:
            self.trouble = error.message
        # The round was admitted before all this was spent.
        await self._errand(0).check()

    async def _write(self, image: Image, endpoints: list[Endpoint]) -> None:
        data = (await self._lease.read(read_images, [image.id])).get(image.id)
        if data is None:
            self.trouble = _DROPPED
            return
        request = UserItem(texts.DESCRIBE, [replace(image, data=data)])
        prompt = Prompt(texts.DESCRIBER, (), [request])
        reply = await self._errand(image.tokens).ask(endpoints, prompt)
        text = reply.text.strip()
        if reply.stop is Stop.REFUSAL or not text:
            name = reply.attempt.endpoint.name
            self.trouble = f"The model {name} wrote no description. {reply.refusal}".strip()
            return
        text = shorten(clean_text(text + " …" * (reply.stop is Stop.LENGTH)), MOST_CHARACTERS)
        self._descriptions |= await self._lease.commit(_store_description, image.id, text)

    def _errand(self, tokens: int) -> Errand:
        state, purpose = self._state, ModelCall.Purpose.DESCRIPTION
        return Errand(self._lease, state.frame, state.spender, state.setup, purpose, tokens)


def _store_description(change: Change, image_id: str, text: str) -> dict[str, str]:
    """If two sessions describe one image at once, both go on with the first to be stored."""
    Attachment.objects.filter(id=image_id, description="").update(description=text)
    return _read_descriptions([image_id])


def _read_descriptions(ids: list[str]) -> dict[str, str]:
    described = Attachment.objects.filter(id__in=ids).exclude(description="")
    return {str(id): text for id, text in described.values_list("id", "description")}
