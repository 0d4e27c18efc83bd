"""What the site stores. Attempts, uploads, marks and the log are only ever added to."""

import secrets

from django.db import models
from django.utils import timezone


class Setting(models.Model):
    name = models.CharField(max_length=40, primary_key=True)
    value = models.TextField()


class Role(models.TextChoices):
    STUDENT = "student"
    MARKER = "marker"
    INSTRUCTOR = "instructor"


class Person(models.Model):
    key = models.CharField(max_length=200)
    """The id that names them in every output, and that seeds their variant."""
    normal_key = models.CharField(max_length=400, unique=True)
    other_keys = models.JSONField(default=list)
    name = models.CharField(max_length=300, blank=True)
    role = models.CharField(max_length=12, choices=Role)
    group = models.CharField(max_length=200, blank=True)
    seal = models.CharField(max_length=64, default=secrets.token_hex)
    """A session lasts only while this is what it was at signing in. An id would not do: a restored site reuses ids."""
    was_revoked = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.name} ({self.key})" if self.name and self.name != self.key else self.key


class Credential(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    person = models.ForeignKey(Person, models.CASCADE, related_name="credentials")
    is_token = models.BooleanField(default=False)
    """A token fetches and hands in. A link signs in."""
    expires = models.DateTimeField(null=True)
    """Set for a link that works once."""


class Version(models.Model):
    """An assignment's files as they were when it was opened or updated."""

    digest = models.CharField(max_length=64, primary_key=True)
    zipped = models.BinaryField()


class Assignment(models.Model):
    slug = models.CharField(max_length=80, unique=True)
    title = models.TextField()
    version = models.ForeignKey(Version, models.PROTECT)
    due = models.DateTimeField(null=True)
    zone = models.CharField(max_length=64, default="UTC")
    late_per_day = models.FloatField(null=True)
    """The share of the points lost for each day. Without it, late work is not taken."""
    late_at_most = models.FloatField(default=1)
    grace_minutes = models.FloatField(default=0)
    attempt_limit = models.IntegerField(null=True)
    in_stages = models.BooleanField(default=False)
    reveal_at = models.DateTimeField(null=True)
    in_groups = models.BooleanField(default=False)
    is_closed = models.BooleanField(default=False)
    accept_unread = models.BooleanField(default=False)
    published_at = models.DateTimeField(null=True)
    left_out = models.JSONField(default=list)
    """What the last uploaded download had that could not be placed."""


class Work(models.Model):
    """What one student, or one group, has done for an assignment."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="works")
    group = models.CharField(max_length=200, blank=True)
    chosen = models.ForeignKey("Attempt", models.SET_NULL, null=True, related_name="+")
    chosen_after = models.IntegerField(default=0)
    """How many attempts there were when that one was chosen."""
    committed = models.ForeignKey("Attempt", models.SET_NULL, null=True, related_name="+")
    is_reopened = models.BooleanField(default=False)
    reopened_after = models.IntegerField(default=0)
    """How many attempts there were when the commitment was last reopened."""
    has_seen_answers = models.BooleanField(default=False)
    """Whether a member has opened the assignment while its marks were out for them."""
    extra_attempts = models.IntegerField(default=0)
    is_stale = models.BooleanField(default=True)
    """Whether its members' results must be worked out again."""

    class Meta:
        indexes = [models.Index(fields=["is_stale", "assignment"])]


class Participant(models.Model):
    """One student in one assignment. The result is derived, and can always be worked out again."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="participants")
    person = models.ForeignKey(Person, models.CASCADE, related_name="participations")
    work = models.ForeignKey(Work, models.CASCADE, related_name="members")
    extended_until = models.DateTimeField(null=True)
    lms_dates = models.JSONField(default=dict)
    """Their own due date in each course of an LMS, by its id."""
    lms_due = models.DateTimeField(null=True)
    """The latest of those. Where it is later than the site's, it is an extension."""
    draft = models.JSONField(default=dict)
    has_unsent_draft = models.BooleanField(default=False)
    status = models.CharField(max_length=10, default="missing")
    score = models.FloatField(null=True)
    is_held = models.BooleanField(default=False)
    public_standings = models.JSONField(default=dict)
    summary = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "person"], name="one_place")]


class AttemptState(models.TextChoices):
    STORED = "stored"
    MARKED = "marked"
    UNUSABLE = "unusable"
    FAILED = "failed"


class Attempt(models.Model):
    work = models.ForeignKey(Work, models.CASCADE, related_name="attempts")
    number = models.IntegerField()
    author = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    time = models.DateTimeField(null=True)
    """A download may not say."""
    is_called_late = models.BooleanField(default=False)
    """A platform's own word, where it gives no time."""
    digest = models.CharField(max_length=64)
    is_after_commitment = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=AttemptState, default=AttemptState.STORED)
    checked = models.CharField(max_length=60, blank=True)
    """The points that its hints showed."""
    answered = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["work", "number"], name="one_number")]

    @property
    def is_from_a_download(self) -> bool:
        """Such an attempt has no author. Nor has one whose author was removed from the site."""
        return self.author_id is None


class Upload(models.Model):
    attempt = models.OneToOneField(Attempt, models.CASCADE, primary_key=True)
    zipped = models.BinaryField()


class AutomaticReport(models.Model):
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="+")
    basis = models.CharField(max_length=64)
    """A hash of all else that it rests on: the version, the commitment and who the authors are."""
    has_documents = models.BooleanField()
    report = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "basis"], name="one_report")]


class Answer(models.Model):
    """A written answer or a figure, which is marked once for all who gave it."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="answers")
    question = models.CharField(max_length=60)
    digest = models.CharField(max_length=20)
    only_of = models.ForeignKey(Work, models.CASCADE, null=True, related_name="+")
    """Set where documents lie beside it, so that the same words may not mean the same."""
    text = models.TextField()
    mark = models.ForeignKey("Mark", models.SET_NULL, null=True, related_name="+")
    claimed_by = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["assignment", "question", "digest"])]


class AnswerUse(models.Model):
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="uses")
    work = models.ForeignKey(Work, models.CASCADE, related_name="uses")
    counts = models.BooleanField()
    """Whether the answer is in the attempt that counts."""


class Comment(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="comments")
    question = models.CharField(max_length=60)
    text = models.TextField()
    share = models.FloatField()
    """Of the question's points, so that it follows a reweighting."""
    is_archived = models.BooleanField(default=False)


class Mark(models.Model):
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="marks")
    comments = models.ManyToManyField(Comment, related_name="marks")
    own_share = models.FloatField(null=True)
    remark = models.TextField(blank=True)
    author = models.CharField(max_length=520)
    version = models.ForeignKey(Version, models.PROTECT)
    time = models.DateTimeField(default=timezone.now)


class Override(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="overrides")
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    """Without one, it is for everyone."""
    question = models.CharField(max_length=60, blank=True)
    """Without one, it changes the total."""
    points = models.FloatField()
    out_of = models.FloatField()
    reason = models.TextField()
    situation = models.JSONField(null=True)
    is_withdrawn = models.BooleanField(default=False)


class Query(models.Model):
    """A student's question about a mark."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="queries")
    question = models.CharField(max_length=60)
    text = models.TextField()
    reply = models.TextField(blank=True)
    time = models.DateTimeField(default=timezone.now)


class LogEntry(models.Model):
    time = models.DateTimeField(default=timezone.now)
    who = models.TextField()
    assignment = models.CharField(max_length=80, blank=True)
    about = models.CharField(max_length=200, blank=True, db_index=True)
    what = models.TextField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    why = models.TextField(blank=True)
