from django.db import models
from django.db.models import Q

from signoff.accounts.models import TeamSetting, User
from signoff.db.fields import CleanTextField, OrderedJSONField

MANIFEST = "SKILL.md"


class Skill(TeamSetting):
    # Null for a skill of the whole team.
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=64)
    description = CleanTextField()
    # What follows the front matter of SKILL.md.
    body = CleanTextField(blank=True)
    warnings = OrderedJSONField(default=list)
    # A hash of all its files.
    version = models.CharField(max_length=64)
    updated_at = models.DateTimeField(auto_now=True)

    overridden: bool  # Set by ``access.visible_skills``.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "owner", "name"], name="own_skill_once"),
            models.UniqueConstraint(
                fields=["team", "name"], condition=Q(owner=None), name="team_skill_once"
            ),
        ]

    @property
    def shared(self) -> bool:
        return self.owner_id is None

    def read(self, path: str) -> bytes | None:
        content = self.files.filter(path=path).values_list("content", flat=True).first()
        return None if content is None else bytes(content)

    def text(self) -> str:
        return (self.read(MANIFEST) or b"").decode()

    def sizes(self) -> dict[str, int]:
        """Sorted here, since each database has its own idea of the alphabet."""
        return dict(sorted(self.files.values_list("path", "size")))


class SkillFile(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="files", db_index=False)
    path = models.TextField()
    executable = models.BooleanField(default=False)
    size = models.PositiveIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["skill", "path"], name="skill_file_once")]
