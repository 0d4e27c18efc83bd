"""Takes in a platform's download, so that work which was collected elsewhere can be marked on the site."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from grader.batch.downloads import read_download
from grader.batch.roster import read_roster
from grader.classroom import people
from grader.classroom.matching import Entry, match
from grader.reading.answers import AnswerForm
from grader.reading.submission import read_submission
from grader.records.errors import UnreadableError
from grader.records.text import listed, normalise
from grader.site import uploads
from grader.site.changes import RefusedError, change, log
from grader.site.commitments import differs_from_commitment
from grader.site.handing_in import add_attempt
from grader.site.models import Assignment, Attempt, Participant, Person, Role, Work
from grader.site.people import enrol, follow_the_roster
from grader.site.standing import Standing, join, standing_of_work
from grader.site.versions import loader_of


class Imported(NamedTuple):
    submissions: int
    left_out: list[str]
    made_late: list[str]
    """A corrected time cannot be told from the same files handed in twice, so staff hear whom it costs."""
    outranked: list[str]
    """Those whose upload is new or has a new time, and gives way to a later or a chosen attempt."""


class _Effect(NamedTuple):
    is_made_late: bool
    is_outranked: bool


def _known_people() -> list[people.Person]:
    students = Person.objects.filter(role=Role.STUDENT).order_by("id")
    return [people.Person((each.key, *each.other_keys), each.name, group=each.group) for each in students]


def _person_for(listed: people.Person, by: Person) -> Person:
    """Find the student who has one of these ids, and otherwise add them."""
    found = list(Person.objects.filter(role=Role.STUDENT, normal_key__in=map(normalise, listed.ids)))
    own = [person for person in found if person.normal_key == normalise(listed.ids[0])]
    return own[0] if own else found[0] if len(found) == 1 else enrol(listed, Role.STUDENT, by)


def _work_for(assignment: Assignment, members: list[Person], team: str) -> Work:
    if assignment.in_groups and len({person.group for person in members}) == 1 and members[0].group:
        shared = join(assignment, members[0])
        if {person.id for person in members} <= {member.person_id for member in shared.members}:
            Work.objects.filter(id=shared.work.id).update(is_stale=True)
            return Work.objects.get(id=shared.work.id)
    places = assignment.participants.filter(person__in=members)
    started = list(assignment.works.filter(id__in=places.values("work")).exclude(attempts=None))
    if len(started) > 1 or (started and started[0].members.exclude(person__in=members).exists()):
        raise RefusedError("They already have work here with other people.")
    group = team or (listed(person.key for person in members)[:200] if len(members) > 1 else "")
    work = started[0] if started else assignment.works.create(group=group)
    for person in members:
        Participant.objects.update_or_create(assignment=assignment, person=person, defaults={"work": work})
    assignment.works.filter(members=None).delete()
    Work.objects.filter(id=work.id).update(is_stale=True, group=group)
    work.refresh_from_db()
    return work


def _uploaded_before(standing: Standing, files: uploads.Files) -> Attempt | None:
    by_digest = {each.digest: each for each in standing.attempts if each.is_from_a_download}
    return by_digest.get(uploads.digest_of(uploads.packed(files))) if by_digest else None


def _correct(standing: Standing, attempt: Attempt, time: datetime | None, by: Person, *, is_called_late: bool) -> None:
    """Give files that came before what this upload says of their time."""
    before = attempt.time, attempt.is_called_late
    if time or is_called_late:
        attempt.time, attempt.is_called_late = time or attempt.time, is_called_late
    if (attempt.time, attempt.is_called_late) != before:
        attempt.save(update_fields=["time", "is_called_late"])
        what, about = f"Time of attempt {attempt.number}", standing.identities[0]
        log(by, what, assignment=standing.assignment, about=about, before=before[0], after=time or "late")


def _add_new(standing: Standing, files: uploads.Files, time: datetime | None, *, is_called_late: bool) -> Attempt:
    was_late = standing.counted is not None and standing.is_late(standing.counted)
    attempt = add_attempt(standing, files, None, time, is_called_late=is_called_late)
    if was_late and standing.assignment.late_per_day and not attempt.time and not attempt.is_called_late:
        raise RefusedError('It has no time, and would replace late work. Give the roster a column "Submitted".')
    if differs_from_commitment(standing, attempt):
        raise RefusedError("They have committed to other predictions or choices. Reopen that first.")
    return attempt


def _is_outranked(standing: Standing, attempt: Attempt) -> bool:
    """Tell an attempt that another counts in place of, for some other reason than that it is late."""
    counted = standing.counted
    return counted is not None and counted != attempt and (standing.is_late(counted) or not standing.is_late(attempt))


def _add(assignment: Assignment, entry: Entry, by: Person) -> _Effect:
    submission = entry.submission
    assert submission is not None
    if entry.left_behind or (entry.unread_time and assignment.due):
        raise RefusedError("Its time cannot be read, or an earlier attempt has files that it lacks.")
    if read_submission(submission, AnswerForm({}, assignment=assignment.slug), (), ()).answers.stage:
        raise RefusedError("It is one of two stages. Mark those with `grader batch --committed`.")
    if not (files := uploads.from_files(submission.files)):
        raise RefusedError("It has no files.")
    time = submission.time
    time = time.replace(tzinfo=ZoneInfo(assignment.zone)) if time and not time.tzinfo else time
    time = time and time.replace(microsecond=0)
    with change():
        work = _work_for(assignment, [_person_for(each, by) for each in entry.people], entry.team)
        standing = standing_of_work(work, assignment)
        if attempt := _uploaded_before(standing, files):
            was_on_time, time_before = not standing.is_late(attempt), attempt.time
            _correct(standing, attempt, time, by, is_called_late=submission.late)
            is_made_late, is_news = was_on_time and standing.is_late(attempt), attempt.time != time_before
        else:
            attempt = _add_new(standing, files, time, is_called_late=submission.late)
            is_made_late, is_news = False, True
        return _Effect(is_made_late, is_news and _is_outranked(standing, attempt))


def import_download(assignment: Assignment, by: Person, source: Path, roster_path: Path | None) -> Imported:
    """Add each submission whose owner is certain as a new attempt. The rest is listed, and never guessed."""
    roster = read_roster(roster_path) if roster_path else None
    everyone = roster.people if roster else _known_people()
    known_ids = {key for person in everyone for key in (*person.ids, person.group)}
    download = read_download(source, None, (), loader_of(assignment, None).load("anyone").wanted_files, known_ids)
    matching = match([download], everyone or None, roster.platform if roster else "plain")
    with change():
        for listed_person in roster.people if roster else ():
            _person_for(listed_person, by)
    left_out, added = [concern.message for concern in matching.concerns if concern.topic == "stray"], 0
    made_late, outranked = [], []
    for entry in (entry for entry in matching.entries if entry.submission):
        try:
            if holds := [hold for person in entry.people for hold in matching.holds.get(person.ids[0], ())]:
                raise RefusedError(
                    holds[0]
                    .message.replace(" was graded,", " is there,")
                    .replace("pass --groups with", "give the roster a column Group with")
                )
            effect = _add(assignment, entry, by)
            if effect.is_made_late:
                made_late.append(entry.student)
            if effect.is_outranked:
                outranked.append(entry.student)
            added += 1
        except (RefusedError, UnreadableError) as error:
            left_out.append(f"The work of {entry.student} was not taken in. {error}")
    with change():
        follow_the_roster()
        Assignment.objects.filter(id=assignment.id).update(left_out=left_out[:500])
        log(by, "Uploaded a download", assignment=assignment, after=f"{added:,} taken in, {len(left_out):,} left out")
    return Imported(added, left_out, made_late, outranked)
