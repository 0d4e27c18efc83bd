"""An instructor's screens for the course, and for one assignment as a whole."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from grader.batch.page import Links, class_body
from grader.classroom.final import FINAL_STATUSES
from grader.records.errors import UsageError
from grader.site import decisions, marking, opening, pages, results, versions
from grader.site.forms import OverrideForm, ReplyForm, SettingsForm
from grader.site.models import Assignment, Person, Query, Role
from grader.site.pages import Request, page, url
from grader.site.views.common import FEW_STALE, assignment_called, posted, refusals_on


def _students() -> int:
    return Person.objects.filter(role=Role.STUDENT).count()


def course(request: Request) -> HttpResponse:
    opened = list(Assignment.objects.order_by("-id"))
    handed_in = {each.id: each.participants.filter(work__attempts__number=1).count() for each in opened}
    others, trouble = {}, ""
    try:
        on_disk = versions.course_on_disk()
        others = {slug: on_disk.title(slug) for slug in on_disk.ids() if slug not in {each.slug for each in opened}}
    except (UsageError, OSError) as error:
        trouble = str(error)
    values = {"opened": opened, "handed_in": handed_in, "others": others, "trouble": trouble}
    return page(request, "staff/course.html", students=_students(), now=timezone.now(), **values)


def open_assignment(request: Request, slug: str) -> HttpResponse:
    if Assignment.objects.filter(slug=slug).exists():
        return redirect("overview", slug)
    definition = opening.on_disk(slug)
    defaults = model_to_dict(Assignment()) | opening.default_settings(definition)
    form = SettingsForm.of(defaults, posted(request), has_stages=defaults["in_stages"])
    del form.fields["why"]
    if form.is_valid():
        with refusals_on(form):
            _, warnings = opening.open_assignment(slug, request.person, form.settings)
            for warning in warnings[:6]:
                messages.warning(request, f"Warning: {warning[:300]}")
            return pages.done(request, "It is verified, and open to students.", "overview", slug)
    return page(request, "staff/open.html", definition=definition, form=form)


def _state(assignment: Assignment) -> dict[str, Any]:
    stale, participants = results.catch_up(assignment, FEW_STALE), assignment.participants
    statuses = Counter(dict(participants.values_list("status").annotate(Count("id"))))
    return {
        "assignment": assignment,
        "stale": stale,
        "students": _students(),
        "handed_in": participants.filter(work__attempts__number=1).count(),
        "committed": participants.exclude(work__committed=None).filter(work__is_reopened=False).count(),
        "final": sum(statuses[status] for status in FINAL_STATUSES),
        "undelivered": assignment.columns.filter(deliveries__is_waiting=True).count(),
        "failed": statuses["error"],
        "held": participants.filter(is_held=True).count(),
        "unmarked": sum(total - marked for marked, total in marking.progress(assignment).values()),
        "is_running": not assignment.is_closed and (assignment.due is None or assignment.due > timezone.now()),
    }


def overview(request: Request, slug: str) -> HttpResponse:
    assignment = assignment_called(slug)
    waiting = Query.objects.filter(participant__assignment=assignment, reply="").count()
    informed = assignment.participants.filter(work__has_seen_answers=True).count()
    values = {"queries": waiting, "informed": informed, "update": opening.pending_update(assignment)}
    return page(request, "staff/overview.html", **values, **_state(assignment))


def class_page(request: Request, slug: str) -> HttpResponse:
    assignment = assignment_called(slug)
    stale, gathered = results.catch_up(assignment, FEW_STALE), results.class_results(assignment)
    start = url("one_student", slug, 0).removesuffix("0/")
    own_pages = {key: f"{start}{pk}/" for key, pk in Person.objects.filter(role=Role.STUDENT).values_list("key", "id")}
    evidence = {
        row.person.ids[0]: {code: f"{own_pages[row.person.ids[0]]}evidence/{code}" for code in row.flags}
        for row in gathered.rows
        if row.flags
    }
    body = class_body(gathered, Links(own_pages, evidence, url("marking")), is_embedded=True)
    return page(request, "staff/results.html", assignment=assignment, stale=stale, body=body)


def change_settings(request: Request, slug: str) -> HttpResponse:
    assignment = assignment_called(slug)
    has_stages = assignment.in_stages or versions.can_run_in_stages(versions.definition_of(assignment))
    form = SettingsForm.of(model_to_dict(assignment), posted(request), has_stages=has_stages)
    if form.is_valid():
        with refusals_on(form):
            opening.change_settings(assignment, request.person, form.settings, form.cleaned_data["why"])
            return pages.done(request, "The settings are saved.", "overview", slug)
    return page(request, "staff/settings.html", assignment=assignment, form=form)


def set_closed(request: Request, slug: str) -> HttpResponse:
    is_closed = bool(request.POST.get("closed"))
    opening.change_settings(assignment_called(slug), request.person, {"is_closed": is_closed})
    return pages.done(request, "It is closed." if is_closed else "It is open again.", "overview", slug)


def update(request: Request, slug: str) -> HttpResponse:
    assignment, preview, refusal = assignment_called(slug), None, ""
    try:
        if digest := request.POST.get("digest"):
            opening.update(assignment, request.person, digest, request.POST.get("why", "")[:2000].replace("\0", ""))
            return pages.done(request, "Everyone is now marked against the new version.", "overview", slug)
        preview = opening.preview_update(assignment) if request.method == "POST" else None
    except UsageError as error:
        refusal = str(error)
    values = {"preview": preview, "refusal": refusal, "update": opening.pending_update(assignment)}
    return page(request, "staff/update.html", assignment=assignment, **values)


def publish(request: Request, slug: str) -> HttpResponse:
    assignment = assignment_called(slug)
    if request.method == "POST":
        is_published = not request.POST.get("withdraw")
        opening.set_published(assignment, request.person, is_published=is_published)
        message = "Marks are published." if is_published else "Marks are hidden again. The assignment stays closed."
        return pages.done(request, message, "overview", slug)
    state, extended = _state(assignment), opening.running_extensions(assignment)
    concerns = results.class_results(assignment).concerns
    with_late_work = len({concern.who for concern in concerns if concern.topic == "attempt"})
    return page(request, "staff/publish.html", extended=extended, with_late_work=with_late_work, **state)


def override_from(form: OverrideForm, assignment: Assignment, by: Person, person: Person | None) -> None:
    values = form.cleaned_data
    decisions.override(
        assignment, by, person, values["question"].removeprefix("/total"), values["points"], values["why"]
    )


def everyone(request: Request, slug: str) -> HttpResponse:
    assignment = assignment_called(slug)
    form = OverrideForm(versions.definition_of(assignment), posted(request))
    if form.is_valid():
        with refusals_on(form, "points"):
            override_from(form, assignment, request.person, None)
            return pages.done(request, "That now holds for everyone who handed in.", "everyone", slug)
    overrides = assignment.overrides.filter(is_withdrawn=False).select_related("person").order_by("-id")[:300]
    return page(request, "staff/everyone.html", assignment=assignment, form=form, overrides=overrides)


def withdraw(request: Request, slug: str, override_id: int) -> HttpResponse:
    entry = get_object_or_404(assignment_called(slug).overrides, id=override_id)
    decisions.withdraw(entry, request.person)
    back = ("one_student", slug, entry.person_id) if entry.person_id else ("everyone", slug)
    return pages.done(request, "The override is withdrawn.", *back)


def queries(request: Request, slug: str) -> HttpResponse:
    assignment = assignment_called(slug)
    asked = Query.objects.filter(participant__assignment=assignment).select_related("participant__person")
    asked = asked.defer("participant__summary")
    waiting = asked.filter(reply="").order_by("id")[:50]
    forms = [(each, ReplyForm(posted(request, str(each.id)), prefix=f"q{each.id}")) for each in waiting]
    for query, form in forms:
        if form.is_valid():
            decisions.reply(query, request.person, form.cleaned_data["text"])
            return pages.done(request, "Your reply is on the student's page.", "queries", slug)
    if request.method == "POST" and not any(form.is_bound for _, form in forms):
        typed = " ".join(value for name, value in request.POST.dict().items() if name.endswith("-text"))
        messages.error(request, f"That question has been answered meanwhile. You wrote: {typed[:1000]}")
    answered = asked.exclude(reply="").order_by("-id")[:100]
    questions = versions.definition_of(assignment).questions
    return page(
        request, "staff/queries.html", assignment=assignment, forms=forms, answered=answered, questions=questions
    )
