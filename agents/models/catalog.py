"""What a team defines: its models, its HTTP tools and its agents."""

from django.db import models

from agents.providers.types import Api
from signoff.accounts.models import TeamSetting
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.secrets import EncryptedTextField

AGENT_REMOVED = "The agent {name} was removed. Start a session with another."


class Sampling(models.Model):
    """Settings of a model that an agent may override. Null or empty leaves the default."""

    temperature = models.FloatField(null=True)
    max_output_tokens = models.PositiveIntegerField(null=True)
    reasoning_effort = models.CharField(max_length=16, blank=True)

    class Meta:
        abstract = True


class LanguageModel(TeamSetting, Sampling):
    name = models.CharField(max_length=64)
    api = models.CharField(max_length=32, choices=[(api.value, api.value) for api in Api])
    base_url = CleanTextField(blank=True)
    model = CleanTextField()
    api_key = EncryptedTextField(blank=True)
    api_key_env = models.CharField(max_length=128, blank=True)
    # Whether the operator set the address. Only then may it lead into a private network.
    allow_private = models.BooleanField(default=False)
    context_window = models.PositiveIntegerField(default=128_000)
    fallbacks = OrderedJSONField(default=list)
    replay_reasoning = models.BooleanField(default=False)
    strict_roles = models.BooleanField(default=False)
    native_schema = models.BooleanField(default=False)
    vision = models.BooleanField(default=True)
    # US dollars per million tokens, for a model whose price is not publicly known.
    input_price = models.DecimalField(max_digits=14, decimal_places=6, null=True)
    output_price = models.DecimalField(max_digits=14, decimal_places=6, null=True)
    cached_price = models.DecimalField(max_digits=14, decimal_places=6, null=True)
    first_token_timeout_seconds = models.PositiveIntegerField(default=300)
    progress_timeout_seconds = models.PositiveIntegerField(default=120)
    timeout_seconds = models.PositiveIntegerField(default=1800)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="model_name_unique")]


class Job(TeamSetting):
    """Names the model for a piece of work that is no agent's own."""

    class Name(models.TextChoices):
        DESCRIBE_IMAGES = "describe_images"
        GENERATE_IMAGES = "generate_images"
        WRITE_TITLES = "write_titles"

    name = models.CharField(max_length=64)
    model = models.ForeignKey(LanguageModel, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="job_name_unique")]


class HttpTool(TeamSetting):
    """The arguments are posted to ``url`` as JSON, and the response body is the result."""

    name = models.CharField(max_length=64)
    description = CleanTextField(blank=True)
    url = CleanTextField()
    allow_private = models.BooleanField(default=False)
    bearer_token = EncryptedTextField(blank=True)
    bearer_token_env = models.CharField(max_length=128, blank=True)
    parameters = OrderedJSONField()
    repeatable = models.BooleanField(default=False)
    parallel = models.BooleanField(default=False)
    read_only = models.BooleanField(default=False)
    untrusted = models.BooleanField(default=False)
    timeout_seconds = models.PositiveIntegerField(default=120)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="tool_name_unique")]


class Agent(TeamSetting, Sampling):
    name = models.CharField(max_length=64)
    description = CleanTextField(blank=True)
    # Null only for a retired agent.
    model = models.ForeignKey(LanguageModel, models.SET_NULL, null=True, related_name="agents")
    summary_model = models.ForeignKey(LanguageModel, models.SET_NULL, null=True, related_name="+")
    # Whether its sessions are kept from switching to another model.
    lock_model = models.BooleanField(default=False)
    instructions = CleanTextField(blank=True)
    reminder = CleanTextField(blank=True)
    # Names or globs of tools, and names of agents.
    tools = OrderedJSONField(default=list)
    subagents = OrderedJSONField(default=list)
    # Whether its shell commands share the server's network.
    network = models.BooleanField(default=False)
    # Whether its model may use the provider's own search, which no rule sees.
    web_search = models.BooleanField(default=False)
    required_tool = models.CharField(max_length=64, blank=True)
    max_rounds = models.PositiveIntegerField(null=True)
    # How long an unattended turn waits for its tasks.
    deadline_seconds = models.PositiveIntegerField(default=3600)
    # Sessions keep pointing at an agent that was removed, so it is retired and not deleted.
    retired = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="agent_name_unique")]
