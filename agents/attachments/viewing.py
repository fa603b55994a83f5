"""What becomes of a history's images in each request: shown, described or left out."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from agents.attachments.describing import Describer
from agents.attachments.keeping import read_images
from agents.attachments.notices import Notices
from agents.context import texts
from agents.context.attached import IMAGE_SHARE
from agents.context.rendering import wrap
from agents.kernel.lease import Lease
from agents.kernel.state import FrameState
from agents.providers import sight
from agents.providers.errors import Complaint, quote
from agents.providers.types import Endpoint, Image, Prompt


class FrameViewer:
    """One for each frame that has images, while its loop runs."""

    def __init__(self, lease: Lease, state: FrameState) -> None:
        self._lease = lease
        self._state = state
        self._notices = Notices(lease, state)
        self._describer = Describer(lease, state)
        # By a model's name: the most images that it took here, and what it said when it refused.
        self._refusals: dict[str, tuple[int, str]] = {}
        self._sent = 0

    async def show(self, prompt: Prompt, endpoint: Endpoint) -> Prompt:
        self._sent = 0
        if most := self._most_images(endpoint):
            room = self._state.setup.window_of(endpoint) * IMAGE_SHARE
            chosen = sight.choose(prompt.history, most, room)
            stand_ins = await self._with_data(chosen)
        else:
            chosen = sight.choose(prompt.history, sight.MOST_IMAGES, inf)
            stand_ins = await self._in_words(chosen, endpoint)
        # By identity: a file that is attached twice may be shown once and left out once.
        pairs = zip(chosen, stand_ins, strict=True)
        by_image = {id(image): stand_in for image, stand_in in pairs if stand_in}
        every = (image for item in prompt.history for image in sight.images_in(item))
        await self._notices.left_out([i for i in every if id(i) not in by_image], endpoint.name)
        return sight.substitute(
            prompt,
            lambda image: by_image.get(id(image)) or texts.IMAGE_LEFT_OUT.format(label=image.label),
        )

    def heed(self, endpoint: Endpoint, complaint: Complaint) -> bool:
        if refusal := sight.read_refusal(endpoint, complaint, self._sent):
            said = quote(endpoint, complaint.message).rstrip(".")
            self._refusals[endpoint.name] = refusal.most_images, said
            if refusal.lasts:
                self._state.setup.learned_images[endpoint.name] = refusal.most_images
        return refusal is not None

    def _most_images(self, endpoint: Endpoint) -> int:
        if endpoint.name in self._refusals:
            return self._refusals[endpoint.name][0]
        usual = sight.MOST_IMAGES if endpoint.vision else 0
        return self._state.setup.learned_images.get(endpoint.name, usual)

    async def _with_data(self, images: list[Image]) -> Sequence[Image | str | None]:
        ids = [image.id for image in images]
        data = await self._lease.read(read_images, ids) if ids else {}
        self._sent = sum(id in data for id in ids)
        return [replace(i, data=data[i.id]) if i.id in data else None for i in images]

    async def _in_words(self, images: list[Image], endpoint: Endpoint) -> Sequence[Image | str]:
        descriptions = await self._describer.describe(images)
        cause = f"The model {endpoint.name} cannot see images."
        if refusal := self._refusals.get(endpoint.name):
            cause = f"The model {endpoint.name} refused images ({refusal[1]})."
        await self._notices.described([i for i in images if i.id in descriptions], cause)
        unseen = [image for image in images if image.id not in descriptions]
        await self._notices.unseen(unseen, cause, self._describer.trouble)
        return [
            wrap(texts.IMAGE_DESCRIBED, f"{image.label}\n\n{descriptions[image.id]}")
            if image.id in descriptions
            else texts.IMAGE_UNSEEN.format(label=image.label)
            for image in images
        ]
