"""Images, and ways to attach them."""

from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import MULTIPART_CONTENT
from PIL import Image

from agents.workspaces.places import workspace_of


def saved(image, format="PNG", **options):
    buffer = BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def picture(colour="red", size=(40, 30), format="PNG"):
    return saved(Image.new("RGB", size, colour), format)


def opened(data):
    return Image.open(BytesIO(data))


def colours(request):
    """The colour of each image that a model was sent."""
    return [opened(data).getpixel((0, 0)) for data in request.images]


def workspace(member):
    return workspace_of(member.team_id, member.user_id)


def upload(world, name, data, member=None):
    form = {"file": SimpleUploadedFile(name, data)}
    return world.client(member).post("/api/v1/attachments", form, content_type=MULTIPART_CONTENT)


def attach(world, name="red.png", data=None):
    response = upload(world, name, data or picture())
    assert response.status_code == 201, response.content
    return response.json()["id"]


def with_describer(world, **changes):
    """``main`` cannot see, unless ``model`` says otherwise, and ``eyes`` describes."""
    eyes = {"name": "eyes", "api": "anthropic", "base_url": world.server.url, "model": "eyes"}
    jobs = [{"name": "describe_images", "model": "eyes"}]
    world.configure(**{"model": {"vision": False}, "models": [eyes], "jobs": jobs} | changes)


def is_description(request):
    return request.body["model"] == "eyes"
