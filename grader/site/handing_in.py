"""What a student changes: drafts, attempts, the commitment, the choice of attempt, and questions about a mark."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from django.utils import timezone

from grader.records.text import listed
from grader.site import uploads
from grader.site.changes import RefusedError, change, log
from grader.site.commitments import commitment_in, differs_from_commitment, say_the_same
from grader.site.hints import mark_the_unmarked
from grader.site.lookups import rows_with, save_fields
from grader.site.models import Assignment, Attempt, AttemptState, Participant, Person, Query, Upload, Work
from grader.site.standing import Standing, find_standing, join

_MOST_UNUSABLE, _UNUSABLE_WINDOW = 10, timedelta(minutes=10)
_MOST_ATTEMPTS, _MOST_OPEN_QUERIES = 1000, 20


def _committed_by_time(standing: Standing) -> Attempt | None:
    """Give the attempt that a passed deadline commits. One with a gap stays open, so that late work can fill it."""
    if standing.is_due_to_commit:
        mark_the_unmarked(standing)  # An attempt that proves unusable must not be the one.
    first = standing.first_stage if standing.is_due_to_commit else None
    if first is None or standing.sees_answers:
        return first
    return first if first.state == AttemptState.MARKED and commitment_in(standing, first).is_whole else None


def current(assignment: Assignment, person: Person, now: datetime | None = None) -> Standing:
    """Give the standing within a change, with the commitment that a passed deadline has made."""
    standing = join(rows_with(Assignment, id=assignment.id)[0], person)
    standing.now = now or standing.now
    if attempt := _committed_by_time(standing):
        _set_commitment(standing, attempt, f"the site, as {'marks came' if standing.sees_answers else 'time ran'} out")
    return standing


def standing_for(assignment: Assignment, person: Person) -> Standing:
    """Give the standing for a page that shows no labels. It commits nothing, so an extension keeps work open."""
    if standing := find_standing(assignment, person):
        return standing
    with change():
        return current(assignment, person)


def visit(assignment: Assignment, person: Person) -> Standing:
    """Give the standing for a student's own page or download. The first visit after the deadline commits."""
    standing = standing_for(assignment, person)
    if _committed_by_time(standing):
        with change():
            standing = current(assignment, person)
    if standing.sees_answers and not standing.work.has_seen_answers:
        with change():
            Work.objects.filter(id=standing.work.id).update(has_seen_answers=True)
    return standing


def forget_sent_drafts(work: Work) -> None:
    """Start the form from all that was handed in, and not only from what the other stage let them type."""
    Participant.objects.filter(work=work, has_unsent_draft=False).update(draft={})


def _set_commitment(standing: Standing, attempt: Attempt, who: Person | str) -> None:
    work = standing.work
    if work.is_reopened:
        forget_sent_drafts(work)
    work.committed, work.is_reopened, work.is_stale = attempt, False, True
    work.save(update_fields=["committed", "is_reopened", "is_stale"])
    log(
        who,
        "Committed",
        assignment=standing.assignment,
        about=standing.identities[0],
        after=f"attempt {attempt.number}",
    )


def save_draft(
    assignment: Assignment,
    person: Person,
    typed: Mapping[str, list[str]],
    touched: Collection[str] | None = None,
    *,
    is_unsent: bool = False,
) -> None:
    """Keep what is typed. `is_unsent` says that no attempt holds it, even if it has not changed."""
    with change():
        member = join(assignment, person).member(person)
        draft = dict(typed) | typed_elsewhere(member, typed, touched)
        if is_unsent or member.draft != draft:
            Participant.objects.filter(id=member.id).update(draft=draft, has_unsent_draft=True)


def typed_elsewhere(
    member: Participant, typed: Mapping[str, list[str]], touched: Collection[str] | None
) -> dict[str, list[str]]:
    """Give what another window has put into the draft, in inputs that were not touched in this one."""
    if touched is None or not member.has_unsent_draft:
        return {}
    return {name: values for name, values in member.draft.items() if name not in touched and typed.get(name) != values}


def add_attempt(
    standing: Standing,
    files: uploads.Files,
    author: Person | None,
    time: datetime | None,
    *,
    is_called_late: bool = False,
) -> Attempt:
    """Store files as the next attempt. If they are the same as the last one's, as after a double click, give that."""
    content = uploads.packed(files)
    attempt = Attempt(
        work=standing.work,
        number=len(standing.attempts) + 1,
        author=author,
        time=time and time.replace(microsecond=0),
        is_called_late=is_called_late,
        digest=uploads.digest_of(content),
        is_after_commitment=bool(standing.commitment),
    )
    if standing.attempts and standing.attempts[-1].digest == attempt.digest:
        return standing.attempts[-1]
    if author is not None:
        _require_room(standing)
    attempt.save(force_insert=True)
    Upload(attempt=attempt, zipped=content).save(force_insert=True)
    standing.attempts.append(attempt)
    return attempt


def _require_room(standing: Standing) -> None:
    if why := standing.why_refused:
        raise RefusedError(why)
    recent = [each for each in standing.attempts if each.time and standing.now - each.time < _UNUSABLE_WINDOW]
    if sum(each.state == AttemptState.UNUSABLE for each in recent) >= _MOST_UNUSABLE:
        raise RefusedError("Ten uploads could not be used. Read their hints, and try again in ten minutes.")
    if len(standing.attempts) >= _MOST_ATTEMPTS + standing.work.extra_attempts:
        raise RefusedError(f"You have made {_MOST_ATTEMPTS:,} attempts. Staff can give more.")


def hand_in(
    assignment: Assignment, person: Person, files: uploads.Files, typed: Mapping[str, list[str]] | None = None
) -> tuple[Standing, Attempt]:
    """Store the work and its time. It is marked afterwards, so that it stands even if that fails.

    `typed` becomes what the form shows. Without it, a draft that is not handed in stays.
    """
    if not files:
        raise RefusedError("There is nothing to hand in yet. Type an answer, or choose a file.")
    arrived = timezone.now().replace(microsecond=0)
    with change():
        standing = current(assignment, person, arrived)
        attempt = add_attempt(standing, files, person, arrived)
        if not standing.work.is_stale:
            standing.work.is_stale = True
            save_fields(standing.work, "is_stale")
        member = standing.member(person)
        if typed is not None if member.has_unsent_draft else member.draft != (typed or {}):
            member.draft, member.has_unsent_draft = typed or {}, False
            member.save(update_fields=["draft", "has_unsent_draft"])
    return standing, attempt


def _gives_way(standing: Standing, counted: Attempt, committed: Attempt) -> bool:
    """A later attempt goes on counting if it adds an answer, or only corrects answers about the same predictions."""
    if counted.number <= committed.number:
        return counted != committed
    later, own = set(counted.answered), set(committed.answered)
    if later != own:
        return later < own
    is_dearer = standing.penalty(counted) > standing.penalty(committed)
    return differs_from_commitment(standing, counted) or (is_dearer and say_the_same(standing, counted, committed))


def commit(standing: Standing, person: Person, attempt: Attempt) -> None:
    """Freeze an attempt's predictions and choices. Doing so again changes nothing."""
    if not standing.assignment.in_stages:
        raise RefusedError("This assignment has one stage, so there is nothing to commit.")
    faults = [] if standing.commitment else commitment_in(standing, attempt).faults
    with change():
        now = current(standing.assignment, person)
        if now.commitment and now.commitment.id != attempt.id:
            raise RefusedError(f"Attempt {now.commitment.number} is committed already, and that is final.")
        if now.commitment is None:
            if faults or now.why_shut:
                raise RefusedError(now.why_shut or f"Nothing was committed: {listed(faults)}. Mend that first.")
            _set_commitment(now, attempt, person)
            if now.counted and _gives_way(now, now.counted, attempt):
                now.choose(attempt)
    standing.work = now.work


def choose(assignment: Assignment, person: Person, number: int, by: Person) -> None:
    """Make an attempt the one that counts."""
    with change():
        # What staff do commits nothing, so that the attempt which they choose is marked with its own predictions.
        standing = current(assignment, person) if by == person else join(assignment, person)
        if standing.sees_answers and by == person:
            raise RefusedError("Marks are out, so the attempt that counts can no longer be changed.")
        if (attempt := standing.attempt(number)) is None or standing.counted is None:
            raise RefusedError("There is no such attempt.")
        mark_the_unmarked(standing)
        if attempt.state == AttemptState.UNUSABLE:
            raise RefusedError("That attempt could not be used, so it cannot be chosen.")
        log(
            by,
            "The attempt that counts",
            assignment=assignment,
            about=person.key,
            before=standing.counted.number,
            after=number,
        )
        standing.choose(attempt)


def ask(assignment: Assignment, person: Person, question: str, text: str) -> None:
    with change():
        standing = current(assignment, person)
        member = standing.member(person)
        if not standing.sees_answers:
            raise RefusedError("You can ask about a mark once marks are out.")
        if member.queries.filter(reply="").count() >= _MOST_OPEN_QUERIES:
            raise RefusedError("Many of your questions still wait for a reply. Ask again once staff have answered.")
        Query.objects.get_or_create(participant=member, question=question, text=text)
