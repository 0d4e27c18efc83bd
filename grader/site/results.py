"""Works out each student's result with the functions that `batch` uses, and keeps it for the staff's screens."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Q
from pydantic import TypeAdapter

from grader.batch.class_results import ClassResults
from grader.batch.submission_grader import Job, Member
from grader.batch.to_mark import Exhibits
from grader.classroom import people
from grader.classroom.attention import Concern, Topic
from grader.classroom.final import ClassPolicy, FinalReport, final_report, unowned_extensions, without_work
from grader.classroom.marks import MarkerEntry, Settlement, Situation, answer_hash, is_of_unread_work
from grader.classroom.matching import Entry
from grader.classroom.report_summary import ReportSummary, summarise
from grader.course.loading import AssignmentLoader
from grader.engine.grading import bare_report, grade
from grader.questions import is_marked_by_person
from grader.reading.notebook import is_notebook
from grader.records.report import Report
from grader.records.submission import Submission
from grader.site.changes import change
from grader.site.commitments import show_other_choices
from grader.site.hints import mark_the_unmarked
from grader.site.lti import outbox
from grader.site.models import (
    Answer,
    AnswerUse,
    Assignment,
    Attempt,
    AttemptState,
    AutomaticReport,
    Mark,
    Override,
    Participant,
    Person,
    Role,
    Work,
)
from grader.site.standing import Standing, group_name, standing_of_work
from grader.site.versions import definition_of, loader_of

_SUMMARY = TypeAdapter(ReportSummary)
_UNREAD_STEP = "On the student's page, give points for {questions}, or let the automatic mark stand."
_RECONSIDER = "On the student's page, withdraw that override, or give it again to keep it."
_TEXT_KEPT = 300
"""Characters of a written answer that a summary keeps, which is enough to tell a long one."""


class Automatic(NamedTuple):
    report: Report
    has_documents: bool = False


def _loader(assignment: Assignment) -> AssignmentLoader:
    return loader_of(assignment, 2 if assignment.in_stages else None)


def counted_submission(standing: Standing) -> Submission | None:
    return standing.submission(counted, standing.first_stage) if (counted := standing.counted) else None


def graded(standing: Standing, *, figures: bool = False) -> Report | None:
    submission = counted_submission(standing)
    return grade(_loader(standing.assignment), submission, figures=figures) if submission else None


def _basis(standing: Standing) -> str:
    first = standing.first_stage
    parts = [standing.assignment.version_id, first and first.id, standing.identities]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def automatic_for(standing: Standing) -> Automatic | None:
    """Give the automatic report of the attempt that counts, marking it only if that has not been done."""
    if (counted := standing.counted) is None:
        return None
    if stored := AutomaticReport.objects.filter(attempt=counted, basis=_basis(standing)).first():
        time = standing.time_of(counted)  # An extension can change it.
        report = Report.model_validate_json(stored.report).model_copy(update={"submitted": time and time.isoformat()})
        return Automatic(report, stored.has_documents)
    fresh = graded(standing)
    assert fresh is not None
    return Automatic(fresh, any(not is_notebook(file.name) for file in fresh.documents))


def keep(standing: Standing, automatic: Automatic) -> None:
    if automatic.report.status != "error":
        values = {"report": automatic.report.model_dump_json(), "has_documents": automatic.has_documents}
        AutomaticReport.objects.get_or_create(attempt=standing.counted, basis=_basis(standing), defaults=values)


# What people have entered


def share_of(mark: Mark, instead: Mapping[int, float] | None = None) -> float:
    """Add up a mark's comments and its own points, within the question's range. `instead` tries other shares."""
    shares = ((instead or {}).get(comment.id, comment.share) for comment in mark.comments.all())
    return min(1.0, max(0.0, sum(shares) + (mark.own_share or 0)))


def entry_for_mark(answer: Answer, mark: Mark, worth: float) -> MarkerEntry:
    texts = (*(comment.text for comment in sorted(mark.comments.all(), key=lambda each: each.id)), mark.remark)
    comment = " ".join(f"{text}." if text[-1].isalnum() else text for text in texts if text)
    points = round(share_of(mark) * worth, 4)
    return MarkerEntry("A marker", "answer", answer.question, points, worth, comment, answer.digest)


def _entry_for_override(override: Override) -> MarkerEntry:
    return MarkerEntry(
        "An override",
        "student" if override.person_id else "everyone",
        override.question or None,
        override.points,
        override.out_of,
        override.reason,
        situation=Situation(*override.situation) if override.situation else None,
        how_to_reconsider=_RECONSIDER,
    )


def _marked_answers(standing: Standing, automatic: Automatic | None) -> Iterator[Answer]:
    """Find the marks for the answers as they stand, preferring one that was given with this work in view."""
    if automatic is None:
        return
    for result in automatic.report.questions:
        if is_marked_by_person(result.kind) and (digest := answer_hash(result, automatic.report)):
            alike = Answer.objects.filter(assignment=standing.assignment, question=result.id, digest=digest)
            own, may_share = Q(uses__work=standing.work), not automatic.has_documents and not is_of_unread_work(digest)
            found = alike.filter(own | Q(only_of=None) if may_share else own).exclude(mark=None).distinct()
            yield from sorted(found.select_related("mark"), key=lambda answer: answer.only_of_id is None)[:1]


def _policy(standing: Standing) -> ClassPolicy:
    assignment, late = standing.assignment, definition_of(standing.assignment).rubric.late
    unowned: tuple[str, ...] = ()
    if standing.policy and late and late.extensions:
        everyone = Person.objects.filter(role=Role.STUDENT).values_list("key", "other_keys")
        groups = map(group_name, assignment.works.exclude(group=""))
        known = (*(name for key, more in everyone for name in (key, *more)), *groups)
        unowned = unowned_extensions(late, [Entry((people.Person(known),), None)])
    return ClassPolicy(standing.policy, unowned, assignment.accept_unread, unread_step=_UNREAD_STEP)


class Result(NamedTuple):
    member: Participant
    final: FinalReport
    entries: Sequence[MarkerEntry]


def results_of(standing: Standing, automatic: Automatic | None) -> list[Result]:
    assignment, entry, policy = standing.assignment, standing.entry(), _policy(standing)
    worth = {name: each.points for name, each in definition_of(assignment).rubric_entries.items()}
    marks = [entry_for_mark(a, a.mark, worth[a.question]) for a in _marked_answers(standing, automatic) if a.mark]
    concerned = Q(person=None) | Q(person__in=[member.person_id for member in standing.members])
    overrides = list(Override.objects.filter(concerned, assignment=assignment, is_withdrawn=False).order_by("id"))
    results = []
    for member, person in zip(standing.members, standing.people, strict=True):
        own = (each for whose in (member.person_id, None) for each in overrides if each.person_id == whose)
        entries = [*marks, *map(_entry_for_override, own)]
        report, counted_entry = (
            (automatic.report, entry)
            if automatic
            else without_work(_loader(assignment), Entry((person,), None), entries)
        )
        final = final_report(report, counted_entry, entries, (), policy)
        named = final.report.model_copy(update={"student": member.person.key})
        results.append(Result(member, final._replace(report=named), entries))
    return results


def full_report(standing: Standing, person: Person) -> Report:
    """Give one student's final report, with all that a page draws. Its marks are the stored ones."""
    automatic, drawn = automatic_for(standing), graded(standing, figures=True)
    if automatic and drawn and automatic.report.model_dump_json() == drawn.model_dump_json():
        automatic = automatic._replace(report=drawn)
    return next(each.final.report for each in results_of(standing, automatic) if each.member.person_id == person.id)


# Keeping results up to date


def _list_for_markers(standing: Standing, automatic: Automatic | None, summaries: Sequence[ReportSummary]) -> None:
    marked = {answer.question: answer for answer in _marked_answers(standing, automatic)}
    counting = set(marked.values())
    for question, digest, text in {written for summary in summaries for written in summary.written}:
        if question not in marked:
            is_own = is_of_unread_work(digest) or bool(automatic and automatic.has_documents)
            keys = {"question": question, "digest": digest, "only_of": standing.work if is_own else None}
            counting.add(standing.assignment.answers.get_or_create(**keys, defaults={"text": text})[0])
    uses = {use.answer_id: use for use in AnswerUse.objects.filter(work=standing.work)}
    for answer in counting:
        uses.setdefault(answer.id, AnswerUse(answer=answer, work=standing.work, counts=False))
    for answer_id, use in uses.items():
        if use.counts != any(answer.id == answer_id for answer in counting):
            use.counts = not use.counts
            use.save()


def _notes(standing: Standing, automatic: Automatic | None) -> Iterator[tuple[Topic, str]]:
    if (counted := standing.counted) is None:
        return

    def offering(other: Attempt, reason: str, hints: str) -> tuple[Topic, str]:
        points = f" Their hints showed {hints}." if counted.checked else ""
        return "attempt", f"{reason}{points} On the student's page, you can make attempt {other.number} count."

    if late := standing.passed_over_as_late:
        reason = f"Attempt {late.number} is late, and attempt {counted.number} counts."
        yield offering(late, reason, f"{late.checked} and {counted.checked}")
    if earlier := standing.passed_over_as_earlier:
        reason = f"Attempt {counted.number} counts as the latest, but attempt {earlier.number} was less late."
        yield offering(earlier, reason, f"{counted.checked} and {earlier.checked}")
    if automatic and show_other_choices(automatic.report.findings):
        message = f"Attempt {counted.number} has other predictions or choices than the committed ones"
        yield "commitment", f"{message}, which were marked. To let the student change them, reopen the commitment."
    if standing.policy and standing.policy.per_day and counted.time is None and not standing.is_late(counted):
        step = 'To give it one, upload it again with a roster that has a column "Submitted".'
        yield "late", f"Attempt {counted.number} has no time, so it counts as on time. {step}"


def _write(standing: Standing, automatic: Automatic | None) -> None:
    results = results_of(standing, automatic)
    notes = tuple(_notes(standing, automatic))
    summaries = [summarise(*result.final)._replace(notes=notes) for result in results]
    for (member, final, _), summary in zip(results, summaries, strict=True):
        standings = {
            q.id: (s.value, s.metric, 1 if s.higher_is_better else -1)
            for q in final.report.questions
            for s in q.standings
            if s.public
        }
        short = summary._replace(written=tuple((q, digest, text[:_TEXT_KEPT]) for q, digest, text in summary.written))
        Participant.objects.filter(id=member.id).update(
            status=summary.status,
            score=summary.score,
            is_held=bool(summary.holds),
            public_standings=standings,
            summary=_SUMMARY.dump_json(short).decode(),
        )
    _list_for_markers(standing, automatic, summaries)
    if standing.assignment.published_at:
        outbox.follow(standing.assignment, work=standing.work.id)
    Work.objects.filter(id=standing.work.id).update(is_stale=False)


def _if_stale(work_id: int) -> Standing | None:
    work = Work.objects.filter(id=work_id, is_stale=True).select_related("assignment").first()
    return standing_of_work(work) if work else None


def refresh(work_id: int) -> None:
    """Bring one work's results up to date. Marking happens outside the transaction, which then checks that it holds."""
    while standing := _if_stale(work_id):
        mark_the_unmarked(standing)
        automatic = automatic_for(standing)
        with change():
            now = _if_stale(work_id)
            has_unmarked = now and any(attempt.state == AttemptState.STORED for attempt in now.attempts)
            if now and not has_unmarked and (now.counted, _basis(now)) == (standing.counted, _basis(standing)):
                if automatic:
                    keep(now, automatic)
                _write(now, automatic)


def catch_up(assignment: Assignment, most: int | None = None) -> int:
    """Refresh all stale results, or none if there are more than `most`. Give how many are left."""
    stale = list(assignment.works.filter(is_stale=True).values_list("id", flat=True))
    if most is not None and len(stale) > most:
        return len(stale)
    for work in stale:
        refresh(work)
    return 0


def class_results(assignment: Assignment) -> ClassResults:
    """Gather the stored results of all students, as a run of `batch` gathers its own."""
    definition = definition_of(assignment)
    missing = summarise(bare_report(definition, None, "missing"), Settlement())
    places = assignment.participants.values_list("person_id", "work_id", "work__group", "summary")
    found = {person: (work, group, summary) for person, work, group, summary in places}
    by_work = defaultdict[int, list[tuple[people.Person, ReportSummary]]](list)
    for pk, key, name in Person.objects.filter(role=Role.STUDENT).order_by("id").values_list("id", "key", "name"):
        work, group, summary = found.get(pk, (-pk, "", ""))
        person = people.Person((key,), name, group=group_name(Work(group=group)) if group else "")
        by_work[work].append((person, _SUMMARY.validate_json(summary) if summary else missing))
    results = ClassResults(definition, None, [Concern("identity", "", message) for message in assignment.left_out])
    for members in by_work.values():
        persons, summaries = zip(*members, strict=True)
        entry = Entry(persons, None if summaries[0].status == "missing" else Submission(()), persons[0].group)
        results.add(Job(entry, tuple(Member(each.ids[0], "", (), ()) for each in persons)), summaries, Exhibits())
    results.finish()
    return results
