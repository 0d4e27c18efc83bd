"""Files in and out: a platform's download, gradebooks, the export and the term's totals."""

from django.http import HttpResponse

from grader.records.errors import UsageError
from grader.records.text import counted, listed
from grader.render.prose import data_address
from grader.site import exporting, importing, pages, results
from grader.site.forms import DownloadForm, GradebookForm
from grader.site.pages import Request, page
from grader.site.views.common import assignment_called, on_disk, posted, refusals_on

_OPTIONS_IN_WORDS = {
    "Say with --column": "Type below",
    "Pass --scale to convert the marks, or --no-scale to keep": "Choose below whether to convert the marks, or keep",
    "Pass --no-scale": "Choose below",
}


def transfers(request: Request, slug: str) -> HttpResponse:
    assignment = assignment_called(slug)
    download, gradebook = (
        kind(data, request.FILES if data else None)
        for kind, data in ((DownloadForm, posted(request, "download")), (GradebookForm, posted(request, "gradebook")))
    )
    if download.is_valid():
        values = download.cleaned_data
        with refusals_on(download), on_disk(values["download"]) as source, on_disk(values["roster"]) as roster:
            assert source is not None
            taken = importing.import_download(assignment, request.person, source, roster)
            message = f"Took in {counted(taken.submissions, 'submission')}."
            if taken.made_late:
                message += (
                    f" The work of {listed(taken.made_late, most=20)} was here already and on time, and is now late. "
                    "If they only handed in the same files twice, upload those again with the earlier time."
                )
            if taken.outranked:
                message += (
                    f" For {listed(taken.outranked, most=20)}, a later or a chosen attempt counts in place of this "
                    "upload. You can change that on the student's page."
                )
            return pages.done(request, message, "overview", slug)
    if gradebook.is_valid():
        values = gradebook.cleaned_data
        try:
            with on_disk(values["export"]) as path:
                assert path is not None
                name, content, concerns = exporting.filled_gradebook(
                    assignment,
                    path,
                    values["column"] or None,
                    values["scale"],
                    missing_as_zero=values["missing_as_zero"],
                )
            if not concerns:
                return pages.attachment(name, content)
            filled = {"name": name, "address": data_address("text/csv", content), "concerns": concerns}
            return page(request, "staff/gradebook.html", assignment=assignment, **filled)
        except UsageError as error:
            message = str(error)
            for option, words in _OPTIONS_IN_WORDS.items():
                message = message.replace(option, words)
            gradebook.add_error(None, message)
    return page(request, "staff/transfers.html", assignment=assignment, download=download, gradebook=gradebook)


def grades(request: Request, slug: str) -> HttpResponse:
    results.catch_up(assignment := assignment_called(slug))
    return pages.attachment("grades.csv", exporting.sheet(results.class_results(assignment).grades()))


def attention(request: Request, slug: str) -> HttpResponse:
    results.catch_up(assignment := assignment_called(slug))
    return pages.attachment("attention.csv", exporting.sheet(results.class_results(assignment).attention()))


def export(request: Request, slug: str) -> HttpResponse:
    return pages.attachment(f"{slug}-export.zip", exporting.export_as_zip(assignment_called(slug)))


def totals(request: Request) -> HttpResponse:
    return pages.attachment("totals.csv", exporting.sheet(exporting.term_totals()))
