"""Where one student or group stands in an assignment: their deadline, their attempts, and which of those counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from datetime import timezone as dt_timezone
from functools import cached_property

from django.utils import timezone

from grader.classroom import people
from grader.classroom.matching import Entry
from grader.course.assignment import Assignment as LoadedAssignment
from grader.course.rubric import LatePolicy
from grader.engine.lateness import Deadline
from grader.records.submission import Submission
from grader.records.text import listed
from grader.site import uploads
from grader.site.lookups import rows_with
from grader.site.models import Assignment, Attempt, AttemptState, Participant, Person, Work
from grader.site.versions import Stage, definition_of, loader_of

_MARKING_TIME = timedelta(minutes=1)


def late_policy(assignment: Assignment, members: Sequence[Participant]) -> LatePolicy | None:
    """Join the site's deadline with the extensions that the rubric and the site give."""
    if assignment.due is None:
        return None
    late = definition_of(assignment).rubric.late
    extensions = {name: late.placed(until) for name, until in late.extensions.items()} if late else {}
    for member in members:
        key = member.person.key
        on_the_lms = member.lms_due if member.lms_due and member.lms_due > assignment.due else None
        if dates := list(filter(None, (member.extended_until or extensions.get(key), on_the_lms))):
            extensions[key] = max(dates)
    return LatePolicy.model_construct(
        due=assignment.due,
        per_day=assignment.late_per_day or 0,
        at_most=assignment.late_at_most,
        grace_minutes=assignment.grace_minutes,
        zone=assignment.zone,
        extensions=extensions,
    )


def group_name(work: Work) -> str:
    """Name a group so that it cannot be taken for a student."""
    return f"group {work.group}" if work.group else ""


def _in_time_order(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Downloads can be uploaded in any order. Any other attempt stays after all that were stored before it."""
    times: dict[int, datetime] = {}
    next_hand_in = datetime.max.replace(tzinfo=dt_timezone.utc)
    for each in reversed(attempts):
        if each.time:
            times[each.number] = min(each.time, next_hand_in)
            if not each.is_from_a_download:
                next_hand_in = times[each.number]
    latest = datetime.min.replace(tzinfo=dt_timezone.utc)
    for each in attempts:
        if not each.time:
            times[each.number] = latest
        latest = max(latest, times[each.number])
    return sorted(attempts, key=lambda each: times[each.number])


def _without_superseded(in_order: Sequence[Attempt]) -> list[Attempt]:
    """An attempt with no time is only taken to be on time, so it gives way to a later upload that has a time."""
    timed_uploads = [place for place, each in enumerate(in_order) if each.time and each.is_from_a_download]
    last_timed = max(timed_uploads, default=0)
    return [each for place, each in enumerate(in_order) if each.time or place >= last_timed]


@dataclass
class Standing:
    assignment: Assignment
    work: Work
    members: list[Participant]
    attempts: list[Attempt]
    now: datetime = field(default_factory=lambda: timezone.now())

    def member(self, person: Person) -> Participant:
        return next(member for member in self.members if member.person_id == person.id)

    def attempt(self, number: int) -> Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.number == number), None)

    @cached_property
    def people(self) -> tuple[people.Person, ...]:
        persons = (member.person for member in self.members)
        return tuple(people.Person((p.key, *p.other_keys), p.name, group=group_name(self.work)) for p in persons)

    @cached_property
    def identities(self) -> tuple[str, ...]:
        return (*(key for person in self.people for key in person.ids), *filter(None, [group_name(self.work)]))

    @property
    def variant_owner(self) -> str:
        """A group's data goes by its name, so that it stays the same when members come and go."""
        return group_name(self.work) or self.identities[0]

    # Time

    @cached_property
    def policy(self) -> LatePolicy | None:
        return late_policy(self.assignment, self.members)

    def _deadline(self, time: datetime | None) -> Deadline:
        return Deadline(Submission((), self.identities, time), self.policy)

    @property
    def due(self) -> datetime | None:
        return self._deadline(None).due()

    @property
    def has_extension(self) -> bool:
        return self.due is not None and self.assignment.due is not None and self.due > self.assignment.due

    def is_on_time(self, time: datetime | None) -> bool:
        return self.policy is None or self._deadline(time).lateness(1, 1) is None

    @property
    def has_time_left(self) -> bool:
        """Whether an extension is running. Once they have seen the answers, only staff can start another."""
        if self.work.has_seen_answers:
            return False
        if self.assignment.due:
            return self.has_extension and self.is_on_time(self.now)
        own = max((each.lms_due for each in self.members if each.lms_due), default=self.now)
        return own > self.now and self.assignment.participants.filter(lms_due__lt=own).exists()

    @property
    def sees_answers(self) -> bool:
        return self.assignment.published_at is not None and not self.has_time_left

    # Attempts

    @property
    def usable(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.state != AttemptState.UNUSABLE]

    @property
    def counted(self) -> Attempt | None:
        """The chosen one, else the latest on time, else the latest. An unusable one counts only for want of another."""
        usable = self.usable
        candidates = _without_superseded(_in_time_order(usable or self.attempts))
        on_time = [each for each in candidates if not self.is_late(each)]
        # A choice gives way to a newer attempt that is on time, if only through a later extension.
        if on_time and on_time[-1].number > self.work.chosen_after:
            return on_time[-1]
        chosen = next((each for each in usable if each.id == self.work.chosen_id), None)
        return chosen or next(reversed(on_time or candidates), None)

    def choose(self, attempt: Attempt) -> None:
        """Make an attempt count. Call it in a change."""
        work = self.work
        work.chosen, work.chosen_after, work.is_stale = attempt, len(self.attempts), True
        work.save(update_fields=["chosen", "chosen_after", "is_stale"])

    @property
    def last_usable(self) -> Attempt | None:
        return next(reversed(self.usable), None)

    def time_of(self, attempt: Attempt) -> datetime | None:
        """An attempt is marked with what was committed, so it is as late as that came."""
        committed = self.commitment_for(attempt)
        if committed is None or committed.time is None or self.is_on_time(committed.time):
            return attempt.time
        return max(committed.time, attempt.time or committed.time)

    def is_late(self, attempt: Attempt) -> bool:
        """As in marking, a platform's own word counts only where no time can be set against a deadline."""
        time = self.time_of(attempt)
        return not self.is_on_time(time) if time and self.policy else attempt.is_called_late

    def penalty(self, attempt: Attempt) -> float:
        """Give the most points that its lateness can cost."""
        most = definition_of(self.assignment).max_score
        lateness = self._deadline(self.time_of(attempt)).lateness(most, most)
        return lateness.penalty if lateness else 0

    def would_make_work_late(self, attempt: Attempt) -> bool:
        """Tell whether committing this attempt would leave none that is on time, where now there is one."""
        return not self.is_on_time(attempt.time) and not all(map(self.is_late, self.usable))

    @property
    def passed_over_as_late(self) -> Attempt | None:
        """Give the latest usable attempt, if it is late and another counts."""
        last = next(reversed(_in_time_order(self.usable)), None)
        return last if last and last != self.counted and self.is_late(last) else None

    @property
    def passed_over_as_earlier(self) -> Attempt | None:
        """Give the attempt that costs least for lateness, if one that costs more counts only as the latest."""
        if (counted := self.counted) is None or counted.id == self.work.chosen_id or not self.is_late(counted):
            return None
        timed = [each for each in reversed(self.usable) if each.time]
        cheapest = min(timed, key=self.penalty, default=counted)
        return cheapest if self.penalty(cheapest) < self.penalty(counted) else None

    def dropped_by(self, attempt: Attempt) -> str:
        """Say which questions an earlier attempt answered, and this one leaves blank."""
        for earlier in reversed(self.attempts[: attempt.number - 1] if attempt.state == AttemptState.MARKED else ()):
            if dropped := [name for name in earlier.answered if name not in attempt.answered]:
                return (
                    f"Attempt {earlier.number} answered {listed(dropped, most=8)}, and attempt {attempt.number} does "
                    "not."
                )
        return ""

    @property
    def _last_committed(self) -> Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.id == self.work.committed_id), None)

    @property
    def commitment(self) -> Attempt | None:
        return None if self.work.is_reopened else self._last_committed

    def commitment_for(self, attempt: Attempt) -> Attempt | None:
        """What rested on a commitment that was reopened still does, until another is made."""
        rested_on_it = attempt.is_after_commitment or attempt.number <= self.work.reopened_after
        return self._last_committed if rested_on_it else self.commitment

    @property
    def first_stage(self) -> Attempt | None:
        """Give what is marked as stage 1. Work that is not committed yet is taken as it stands."""
        counted = self.counted
        return (self.commitment_for(counted) or counted) if counted and self.assignment.in_stages else None

    @property
    def is_due_to_commit(self) -> bool:
        """Whether the deadline has passed on work that was handed in by then, and not committed."""
        if not self.assignment.in_stages or self.commitment or not (counted := self.counted):
            return False
        was_on_time = counted.time is not None and self.is_on_time(counted.time)
        is_overdue = was_on_time and not self.is_on_time(self.now) and not self.work.is_reopened
        return self.sees_answers or (is_overdue and counted.state != AttemptState.UNUSABLE)

    @property
    def stage(self) -> Stage:
        """Say which labels they may have."""
        if not self.assignment.in_stages:
            return None
        reveal_at = self.assignment.reveal_at
        return 2 if self.sees_answers or (self.commitment and (reveal_at is None or reveal_at <= self.now)) else 1

    @property
    def attempts_left(self) -> int | None:
        """Count within the stage. An attempt that is being marked this minute counts until it proves unusable."""
        if self.assignment.attempt_limit is None:
            return None
        used = sum(
            each.state == AttemptState.MARKED
            or (each.state == AttemptState.STORED and bool(each.time and self.now - each.time < _MARKING_TIME))
            for each in self.attempts
            if each.is_after_commitment == bool(self.commitment)
        )
        return max(0, self.assignment.attempt_limit + self.work.extra_attempts - used)

    @property
    def why_shut(self) -> str:
        """Say why nothing can be changed now, whatever attempts are left."""
        if self.sees_answers:
            return "Marks are out, so nothing more can be handed in."
        if self.assignment.is_closed and not self.has_time_left:
            return "This assignment is closed."
        if self.assignment.late_per_day is None and not self.is_on_time(self.now):
            return "The deadline has passed, and late work is not taken. Staff can give an extension."
        return ""

    @property
    def why_refused(self) -> str:
        return self.why_shut or ("You have no attempts left. Staff can give more." if self.attempts_left == 0 else "")

    # Marking

    def loaded(self, stage: Stage) -> LoadedAssignment:
        return loader_of(self.assignment, stage).load(self.variant_owner)

    def submission(
        self, attempt: Attempt, commitment: Attempt | None, files: uploads.Files | None = None
    ) -> Submission:
        own = uploads.as_files(uploads.files_of(attempt) if files is None else files)
        first = None
        if commitment is not None:
            committed = own if commitment.id == attempt.id else uploads.as_files(uploads.files_of(commitment))
            first = Submission(committed, self.identities)
        return Submission(own, self.identities, self.time_of(attempt), attempt.number, attempt.is_called_late, first)

    def entry(self) -> Entry:
        """Describe the work to the class's policy, which has no use for its files."""
        counted = self.counted
        submission = self.submission(counted, None, {}) if counted else None
        return Entry(self.people, submission, group_name(self.work))


def standing_of_work(work: Work, assignment: Assignment | None = None) -> Standing:
    members = list(Participant.objects.filter(work=work).select_related("person").defer("summary").order_by("id"))
    return Standing(assignment or work.assignment, work, members, rows_with(Attempt, work=work.id))


def _group_of(person: Person, assignment: Assignment) -> str:
    return person.group if assignment.in_groups else ""


def find_standing(assignment: Assignment, person: Person) -> Standing | None:
    for member in rows_with(Participant, assignment=assignment.id, person=person.id):
        (work,) = rows_with(Work, id=member.work_id)
        if work.group:
            return standing_of_work(work, assignment)
        member.person = person
        return Standing(assignment, work, [member], rows_with(Attempt, work=work.id))
    return None


def join(assignment: Assignment, person: Person) -> Standing:
    """Give someone's standing, first making them and their group participants if they are none. Call it in a change."""
    if standing := find_standing(assignment, person):
        return standing
    group = _group_of(person, assignment)
    # Joining a group after its marks are out earns none of them.
    if not group or (assignment.published_at and assignment.works.filter(group=group).exists()):
        work = Work.objects.create(assignment=assignment)
        return Standing(
            assignment, work, [Participant.objects.create(assignment=assignment, person=person, work=work)], []
        )
    work = Work.objects.get_or_create(assignment=assignment, group=group)[0]
    mates = Person.objects.filter(group=group, role=person.role).exclude(participations__assignment=assignment)
    for mate in mates.order_by("id"):
        Participant.objects.create(assignment=assignment, person=mate, work=work)
    Work.objects.filter(id=work.id).update(is_stale=True)
    if (late := definition_of(assignment).rubric.late) and group_name(work) in late.extensions:
        assignment.works.update(is_stale=True)  # Late marks were held while this extension was nobody's.
    return standing_of_work(work, assignment)


def regroup(assignment: Assignment) -> None:
    """Follow a change of groups. Whoever has handed anything in stays with that work."""
    idle = assignment.participants.filter(work__attempts=None).select_related("person", "work")
    for member in idle:
        if (group := _group_of(member.person, assignment)) != member.work.group:
            works = assignment.works
            member.work = works.get_or_create(group=group)[0] if group else works.create()
            member.save(update_fields=["work"])
            works.filter(id=member.work.id).update(is_stale=True)
    assignment.works.filter(members=None).delete()
    groups = assignment.works.exclude(group="").values("group")
    for person in Person.objects.filter(role="student", group__in=groups) if assignment.in_groups else ():
        join(assignment, person)
