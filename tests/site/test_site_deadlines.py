"""Marks around a deadline: gaps, late commitments, reopening, and uploads with and without a time."""

import random

import pytest
from kit import ROOT, built_in, course, example, write, zipped
from test_site_changes import SCREEN, by_token, on_the_site_and_by_batch
from test_site_students import NUMBER, RIGHT, has_test_labels, typed

from grader.course.definition import load_definition
from grader.course.folder import Course

PREDICTIONS = {"predictions.csv": RIGHT["predictions.csv"]}
REOPEN = {"action": "reopen", "reopening-why": "They asked"}
EXTEND = {"action": "extend", "extension-until": "2027-03-05T12:00", "extension-why": "Ill"}
TUNED = example(SCREEN, "tuned-on-test")


def open_with_a_penalty(site):
    """Open one question, worth 1 point, in one stage."""
    from sitekit import DUE

    site.open(course(None, NUMBER), due=DUE, late_per_day=0.25)


def staged_class(site, **settings):
    from sitekit import DUE

    site.open(built_in(SCREEN), due=DUE, late_per_day=0.1, **settings)
    return site.add("ann"), f"/a/{SCREEN}/"


def upload(site, files, roster=None, slug="a"):
    from sitekit import uploaded

    more = {"roster": uploaded({"roster.csv": roster})[0]} if roster else {}
    (download,) = uploaded({"mail.zip": zipped(files)})
    return site.instructor.send(f"/staff/{slug}/files/", action="download", download=download, **more)


@pytest.mark.parametrize(
    ("questions", "files"),
    [
        (["cutoff", "shortfall"], {}),
        (["cutoff"], {"predictions.csv": RIGHT["predictions.csv"][:2000]}),
        (["ranking"], PREDICTIONS),
    ],
    ids=["no predictions", "some predictions", "no threshold"],
)
def test_work_with_a_gap_at_the_deadline_can_be_mended_late(site, questions, files):
    ann, _ = staged_class(site)
    ann.hand_in(SCREEN, typed(*questions), files)
    on_time = site.grades(SCREEN)
    site.wait(days=1, minutes=1)
    assert not has_test_labels(ann)
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    assert site.grades(SCREEN) == on_time
    assert "all your work counts as late" in ann.read(f"/a/{SCREEN}/attempts/2/commit")
    ann.send(f"/a/{SCREEN}/attempts/2/choose")
    ann.send(f"/a/{SCREEN}/attempts/2/commit")
    ann.hand_in(SCREEN, typed("ranking", "report", "shortfall"))
    assert site.grades(SCREEN) == {"ann": ("graded", 18)} and on_the_site_and_by_batch(site, SCREEN)


def test_after_the_deadline_a_good_attempt_can_take_the_place_of_a_broken_one(site):
    from sitekit import DUE

    site.open(built_in(SCREEN), due=DUE)
    ann = site.add("ann")
    ann.hand_in(SCREEN, files=RIGHT)
    ann.hand_in(SCREEN, typed("cutoff"), {"predictions.csv": "a,b\n1,2\n"})
    page = ann.read(f"/a/{SCREEN}/")
    assert "Attempt 2 cannot be committed" in page and "Review and commit attempt 1" in page
    site.wait(days=2)
    ann.send(f"/a/{SCREEN}/attempts/1/choose")
    assert site.grades(SCREEN) == {"ann": ("graded", 20)}


def test_an_attempt_that_was_on_time_is_late_with_predictions_that_were_not(site):
    ann, _ = staged_class(site)
    ann.hand_in(SCREEN, files={"answers.json": RIGHT["answers.json"]})
    site.wait(days=2, minutes=1)
    ann.hand_in(SCREEN, typed("cutoff"), PREDICTIONS)
    ann.send(f"/a/{SCREEN}/attempts/2/commit")
    ann.send(f"/a/{SCREEN}/attempts/1/choose")
    assert site.grades(SCREEN) == {"ann": ("graded", 16)} and on_the_site_and_by_batch(site, SCREEN)
    site.instructor.send(site.about(ann, SCREEN), REOPEN)
    assert site.grades(SCREEN) == {"ann": ("graded", 16)}


def test_a_report_outlasts_reopening(site):
    site.open(built_in(SCREEN))
    ann, home = site.add("ann"), f"/a/{SCREEN}/"
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    ann.send(f"{home}attempts/1/commit")
    ann.hand_in(SCREEN, typed("ranking", "report", "shortfall"))
    site.instructor.send(site.about(ann, SCREEN), REOPEN)
    assert "reopened your commitment" in ann.read(home) and "Review and commit attempt 1" in ann.read(home)
    for number in (3, 4):
        page = ann.hand_in(
            SCREEN, typed("ranking", "cutoff", "shortfall"), {"notes.log": str(number)}, keep=["predictions.csv"]
        )
        assert "Only one attempt counts" not in page and "unknown-key" not in page
        assert site.grades(SCREEN) == {"ann": ("graded", 20)}
    ann.send(f"{home}attempts/4/commit")
    form = ann.get(home).content.decode()
    assert all(f'value="{value}"' in form for value in typed("report").values())


def test_staff_hear_of_a_late_attempt_that_does_not_count(site):
    from sitekit import DUE

    site.open(course(None, NUMBER), due=DUE, late_per_day=0.1)
    ann = site.add("ann")
    ann.hand_in("a", {"q:value": "2"})
    site.wait(days=1, minutes=1)
    ann.hand_in("a", {"q:value": "1"})
    assert "1 student with a late attempt" in site.instructor.read("/staff/a/publish/")
    assert "Attempt 2 is late, and attempt 1 counts" in site.instructor.read("/staff/a/results/")
    ann.send("/a/a/attempts/2/choose")
    assert "late attempt" not in site.instructor.read("/staff/a/publish/")


def test_uploaded_work_with_no_time_is_listed_and_never_undoes_a_penalty(site):
    mail = {"ann.json": {"q": 1}, "bob.json": {"q": 1.0}}
    open_with_a_penalty(site)
    ann, _ = site.add("ann"), site.add("bob")
    site.wait(days=1, minutes=1)
    ann.hand_in("a", {"q:value": "1"})
    assert "would replace late work" in upload(site, mail)
    assert site.grades("a") == {"ann": ("graded", 0.75), "bob": ("graded", 1)}
    assert "Attempt 1 has no time" in site.instructor.read("/staff/a/results/")
    upload(site, mail, "student,Submitted\nann,2027-03-02 11:00\nbob,2027-03-03 13:00\n")
    assert site.grades("a") == {"ann": ("graded", 1), "bob": ("graded", 0.5)}


def test_committing_keeps_the_choice_of_the_less_late_attempt(site):
    ann, home = staged_class(site)
    for days, files in ((1, RIGHT), (4, RIGHT | {"notes.log": "Later"})):
        site.wait(days=days, minutes=1)
        ann.hand_in(SCREEN, files=files)
    ann.send(f"{home}attempts/1/choose")
    ann.send(f"{home}attempts/1/commit")
    assert site.grades(SCREEN) == {"ann": ("graded", 18)}


def test_an_attempt_that_cannot_be_marked_blocks_no_page_and_no_late_work(site, monkeypatch):
    from grader.reading import submission

    def read_json(text, *more, real=submission.read_json):
        assert "poison" not in text
        return real(text, *more)

    monkeypatch.setattr(submission, "read_json", read_json)
    ann, home = staged_class(site)
    assert "could not mark this" in ann.hand_in(SCREEN, files=PREDICTIONS | {"answers.json": {"poison": 1}})
    ann.read(home)
    site.wait(days=1, minutes=1)
    ann.read("/")
    site.instructor.read(site.about(ann, SCREEN))
    assert "Attempt 2" in ann.hand_in(SCREEN, files=RIGHT)


@pytest.mark.parametrize("files", [{}, {"predictions.csv": "a,b\n1,2\n"}])
@pytest.mark.parametrize("questions", [[], ["cutoff"]])
def test_after_reopening_only_work_that_could_be_committed_counts(site, questions, files):
    ann, home = staged_class(site)
    ann.hand_in(SCREEN, files=RIGHT)
    ann.hand_in(SCREEN, files={"answers.json": RIGHT["answers.json"]})
    ann.send(f"{home}attempts/1/commit")
    site.instructor.send(site.about(ann, SCREEN), REOPEN)
    assert site.grades(SCREEN) == {"ann": ("graded", 20)}
    assert "could not be used" in ann.hand_in(SCREEN, typed(*questions), files)
    assert site.grades(SCREEN) == {"ann": ("graded", 20)}


def test_a_command_never_makes_earlier_work_late(site):
    ann, _ = staged_class(site)
    ann.hand_in(SCREEN, typed("ranking", "shortfall"), PREDICTIONS)
    on_time = site.grades(SCREEN)
    site.wait(days=9)
    receipt = by_token(ann, RIGHT, SCREEN, "?commit=1").json()
    assert "earlier work late" in receipt["commit_refusal"] and site.grades(SCREEN) == on_time


def test_an_upload_with_no_time_undoes_no_penalty_on_a_chosen_attempt(site):
    open_with_a_penalty(site)
    ann = site.add("ann")
    ann.hand_in("a", {"q:value": "2"})
    site.wait(days=1, minutes=1)
    ann.hand_in("a", {"q:value": "1"})
    ann.send("/a/a/attempts/2/choose")
    assert "would replace late work" in upload(site, {"ann.json": {"q": 1}})
    assert site.grades("a") == {"ann": ("graded", 0.75)}


def test_an_upload_with_a_time_replaces_those_without_one(site):
    open_with_a_penalty(site)
    site.add("ann")
    upload(site, {"ann.json": {"q": 1.0}})
    upload(site, {"ann.json": {"q": 1}})
    upload(site, {"ann.json": {"q": 1}}, "student,Submitted\nann,2027-03-03 13:00\n")
    assert on_the_site_and_by_batch(site) == {"ann": ("graded", "0.5")}


def test_work_that_a_platform_calls_late_is_held_in_the_export_too(site):
    open_with_a_penalty(site)
    site.add("12345")
    upload(site, {"nameof_LATE_12345_999_answers.json": {"q": 1}})
    assert on_the_site_and_by_batch(site)["12345"][0] == "pending"


def act(site, rng, student):
    """Do something at random, and tell whether it is of a kind that may move a mark."""
    from sitekit import uploaded

    home, about, number = f"/a/{SCREEN}/", site.about(student, SCREEN), rng.randint(1, 3)
    answers = typed(*(name for name in ("ranking", "cutoff", "report", "shortfall") if rng.random() < 0.7))
    files = uploaded(rng.choice([{}, PREDICTIONS, RIGHT, {"predictions.csv": "a,b\n1,2\n"}]))
    extension = {"action": "extend", "extension-until": f"2027-03-0{number + 2}T20:00", "extension-why": "Ill"}
    moving = [
        *[lambda: student.post(home, answers | {"files": files, "keep": rng.choice([[], ["predictions.csv"]])})] * 4,
        *[lambda: student.post(f"{home}attempts/{number}/commit", {"blanks": "on"})] * 2,
        lambda: student.post(f"{home}attempts/{number}/choose"),
        lambda: site.instructor.post(about, extension),
    ]
    idle = [lambda: site.wait(hours=rng.randint(5, 30)), lambda: site.instructor.post(about, REOPEN)]
    step = rng.choice(moving + idle * 2)
    step()
    return step in moving


@pytest.mark.parametrize("seed", range(4))
def test_no_mark_moves_by_waiting_reopening_or_publishing(site, seed):
    from grader.site.models import Work

    rng, (ann, home) = random.Random(seed), staged_class(site)
    for _ in range(30):
        before, may_move = site.grades(SCREEN), act(site, rng, ann)
        ann.read(home)
        after = site.grades(SCREEN)
        Work.objects.update(is_stale=True)
        assert site.grades(SCREEN) == after and (may_move or after == before)
    site.publish(SCREEN)
    ann.read(home)
    assert site.grades(SCREEN) == after and on_the_site_and_by_batch(site, SCREEN)


@pytest.mark.parametrize(("days", "mark"), [(3, 14), (4, 11)])
def test_a_late_report_counts_if_it_is_worth_its_penalty(site, days, mark):
    ann, home = staged_class(site)
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    site.wait(days=days, minutes=1)
    ann.read(home)
    ann.hand_in(SCREEN, typed("ranking", "report", "shortfall"))
    assert site.grades(SCREEN) == {"ann": ("graded", mark)} and on_the_site_and_by_batch(site, SCREEN)
    assert ("and not your latest" in ann.read(home)) == (mark == 11)


def test_a_chosen_late_attempt_gives_way_to_another_of_the_same_day(site):
    open_with_a_penalty(site)
    ann = site.add("ann")
    ann.hand_in("a", {"q:value": "2"})
    site.wait(days=1, minutes=1)
    ann.hand_in("a", {"q:value": "3"})
    ann.send("/a/a/attempts/2/choose")
    assert "This is the attempt that counts" in ann.hand_in("a", {"q:value": "1"})
    site.wait(days=1)
    assert "Attempt 3 is the one that counts" in ann.hand_in("a", {"q:value": "4"})
    assert site.grades("a") == {"ann": ("graded", 0.75)}


def test_committing_an_earlier_attempt_makes_it_count(site):
    ann, home = staged_class(site)
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    other = dict.fromkeys(typed("ranking", "cutoff"), "0.5")
    page = ann.hand_in(SCREEN, other, {"predictions.csv": RIGHT["predictions.csv"][:2000]})
    assert "It cannot be committed" in page and "Review and commit" not in page and "did not read" not in page
    assert "download the data again" in ann.send(f"{home}attempts/1/commit")
    assert site.grades(SCREEN) == {"ann": ("graded", 11)}
    assert "and not its own" in ann.send(f"{home}attempts/2/choose")
    assert "other predictions or choices" in site.instructor.read(f"/staff/{SCREEN}/results/")


def test_an_extension_keeps_work_open_for_someone_who_has_not_had_the_labels(site):
    ann, _ = staged_class(site)
    ann.hand_in(SCREEN, files=TUNED)
    site.wait(days=1, minutes=1)
    ann.read("/")
    site.instructor.send(site.about(ann, SCREEN), EXTEND)
    assert not has_test_labels(ann)
    ann.hand_in(SCREEN, files=RIGHT)
    assert site.grades(SCREEN) == {"ann": ("graded", 20)}


def test_the_time_of_an_upload_can_be_corrected(site):
    open_with_a_penalty(site)
    for day, mark in ((3, 0.5), (1, 1), (2, 0.75)):
        upload(site, {"ann.json": {"q": 1}}, f"student,Submitted\nann,2027-03-0{day} 13:00\n")
        assert site.grades("a") == {"ann": ("graded", mark)}


def test_an_upload_neither_clashes_with_a_commitment_nor_cuts_its_penalty(site):
    def taken(files, roster=None):
        return upload(site, {f"ann/{name}": content for name, content in files.items()}, roster, SCREEN)

    ann, home = staged_class(site)
    site.wait(days=1, minutes=1)
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    ann.send(f"{home}attempts/1/commit")
    site.wait(days=2)
    ann.hand_in(SCREEN, typed("ranking", "report", "shortfall"))
    assert "would replace late work" in taken(RIGHT)
    assert "Reopen that first" in taken(TUNED, "student,Submitted\nann,2027-03-04 13:00\n")
    assert site.grades(SCREEN) == {"ann": ("graded", 14)}


def test_a_command_commits_no_blank(site):
    ann, _ = staged_class(site)
    receipt = by_token(ann, PREDICTIONS, SCREEN, "?commit=1").json()
    assert "cutoff would stay blank" in receipt["commit_refusal"] and not has_test_labels(ann)


def test_a_deadline_cannot_be_moved_before_the_labels_come(site):
    from grader.site import opening

    staged_class(site, reveal_at=site.now)
    with pytest.raises(opening.RefusedError, match="revealed after"):
        opening.open_or_move(SCREEN, site.now)


def test_an_extension_lets_the_latest_attempt_count_after_all(site):
    ann, _ = staged_class(site)
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    for questions in (["report"], ["report", "shortfall"]):
        site.wait(days=1, minutes=1)
        ann.hand_in(SCREEN, typed("ranking", *questions))
    assert site.grades(SCREEN) == {"ann": ("graded", 16)}
    assert "Their work is committed" in site.instructor.send(site.about(ann, SCREEN), EXTEND)
    assert site.grades(SCREEN) == {"ann": ("graded", 20)}


def test_committing_a_later_attempt_ends_an_earlier_choice(site):
    ann, home = staged_class(site)
    ann.hand_in(SCREEN, typed("shortfall"))
    ann.hand_in(SCREEN, typed("ranking"))
    ann.send(f"{home}attempts/1/choose")
    site.wait(days=1, minutes=1)
    ann.hand_in(SCREEN, files=RIGHT)
    ann.send(f"{home}attempts/3/commit")
    assert site.grades(SCREEN) == {"ann": ("graded", 18)}


def test_committing_keeps_a_later_correction_about_the_same_predictions(site):
    ann, home = staged_class(site)
    for ranking in (dict.fromkeys(typed("ranking"), "0.5"), typed("ranking")):
        ann.hand_in(SCREEN, ranking | typed("cutoff"), PREDICTIONS)
    ann.send(f"{home}attempts/1/commit")
    assert site.grades(SCREEN) == {"ann": ("graded", 11)}


def test_an_attempt_that_staff_choose_is_marked_with_its_own_predictions(site):
    ann, _ = staged_class(site)
    for files in (RIGHT, TUNED):
        ann.hand_in(SCREEN, files=files)
    site.wait(days=2)
    site.instructor.send(site.about(ann, SCREEN), count="1")
    assert has_test_labels(ann) and site.grades(SCREEN) == {"ann": ("graded", 20)}


def test_a_late_report_adds_to_an_attempt_of_stage_2_that_was_on_time(site):
    ann, home = staged_class(site)
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    ann.send(f"{home}attempts/1/commit")
    ann.hand_in(SCREEN, typed("ranking", "shortfall"))
    site.wait(days=1, minutes=1)
    ann.hand_in(SCREEN, typed("ranking", "report", "shortfall"))
    assert site.grades(SCREEN) == {"ann": ("graded", 18)}


def test_uploading_again_revives_no_old_work_and_can_call_it_late(site):
    open_with_a_penalty(site)
    ann, _ = site.add("ann"), site.add("bob")
    mail = {"ann.json": {"q": 2}, "bob.json": {"q": 1}}
    upload(site, mail)
    ann.hand_in("a", {"q:value": "1"})
    upload(site, mail, "student,Submitted\nann,\nbob,late\n")
    assert on_the_site_and_by_batch(site) == {"ann": ("graded", "1"), "bob": ("pending", "1")}


@pytest.mark.parametrize("last", ["{broken", {"q": 1}])
def test_a_late_upload_displaces_nothing_if_it_is_unusable_or_they_were_on_time(site, last):
    open_with_a_penalty(site)
    ann = site.add("ann")
    if last != "{broken":
        ann.hand_in("a", {"q:value": "1"})
    upload(site, {"ann.json": {"q": 1.0}})
    upload(site, {"ann.json": last}, "student,Submitted\nann,2027-03-03 13:00\n")
    assert site.grades("a") == {"ann": ("graded", 1)}


def at(time):
    return f"student,Submitted\nann,2027-03-{time}\n" if time else None


@pytest.mark.parametrize(
    "uploads",
    [
        [(1, "01 13:00"), (2, "01 14:00"), (1, "01 15:00")],
        [(1, "01 14:00"), (2, "01 13:00")],
        [(1, None), (1.0, "03 13:00"), (1, "01 13:00")],
        [(2, "01 13:00"), (1, None)],
        [(2, "01 10:00"), (1, None), (3, "01 09:00")],
    ],
    ids=["back to earlier files", "the older last", "a time afterwards", "no time, stored last", "no time, then older"],
)
def test_uploads_count_in_the_order_of_their_times(site, uploads):
    open_with_a_penalty(site)
    site.add("ann")
    for value, time in uploads:
        upload(site, {"ann.json": {"q": value}}, at(time))
    assert on_the_site_and_by_batch(site) == {"ann": ("graded", "1")}


@pytest.mark.parametrize("last", [{"q": 2}, "{broken"], ids=["the same again", "an unusable one"])
def test_a_choice_by_staff_outlasts_an_upload_that_adds_nothing(site, last):
    open_with_a_penalty(site)
    ann = site.add("ann")
    upload(site, {"ann.json": {"q": 1}})
    upload(site, {"ann.json": {"q": 2}}, at("03 13:00"))
    site.instructor.send(site.about(ann), count="1")
    upload(site, {"ann.json": last}, at("03 13:00"))
    assert site.grades("a") == {"ann": ("graded", 1)}


def test_an_unusable_upload_lifts_no_penalty(site):
    open_with_a_penalty(site)
    site.add("ann")
    for content, time in (({"q": 1}, None), ({"q": 1.0}, "03 13:00"), ("{broken", "01 13:00")):
        upload(site, {"ann.json": content}, at(time))
    assert site.grades("a") == {"ann": ("graded", 0.5)}


@pytest.mark.parametrize("first", ["01 13:00", None])
def test_staff_hear_whom_a_new_time_makes_late(site, first):
    open_with_a_penalty(site)
    site.add("ann")
    said = [upload(site, {"ann.json": {"q": 1}}, at(time)) for time in (first, "03 13:00", "04 13:00")]
    assert ["ann was here already and on time" in page for page in said] == [False, True, False]


@pytest.mark.parametrize(("first_ranking", "mark"), [(None, 9), ("0.5", 7)], ids=["corrects nothing", "corrects"])
def test_after_committing_a_later_attempt_counts_only_if_it_corrects_something(site, first_ranking, mark):
    ann, home = staged_class(site)
    first = dict.fromkeys(typed("ranking"), first_ranking) if first_ranking else typed("ranking")
    for ranking, files in ((first, PREDICTIONS), (typed("ranking"), PREDICTIONS | {"notes.log": "Later"})):
        site.wait(days=1, minutes=1)
        ann.hand_in(SCREEN, ranking | typed("cutoff"), files)
    ann.send(f"{home}attempts/1/commit")
    assert site.grades(SCREEN) == {"ann": ("graded", mark)}


def test_late_uploads_count_in_the_order_of_their_times_too(site):
    open_with_a_penalty(site)
    site.add("ann")
    for value, time, mark in ((1, "03 14:00", 0.5), (2, "03 13:00", 0.5), (1.0, "04 14:00", 0.25)):
        upload(site, {"ann.json": {"q": value}}, at(time))
        assert site.grades("a") == {"ann": ("graded", mark)}


def test_an_upload_that_is_dated_ahead_gives_way_to_a_later_hand_in(site):
    open_with_a_penalty(site)
    ann = site.add("ann")
    upload(site, {"ann.json": {"q": 2}}, at("01 19:00"))
    ann.hand_in("a", {"q:value": "1"})
    assert site.grades("a") == {"ann": ("graded", 1)}


def test_an_older_download_undoes_no_choice(site):
    open_with_a_penalty(site)
    ann = site.add("ann")
    for value, time in ((1, "01 10:00"), (2, "01 11:00")):
        upload(site, {"ann.json": {"q": value}}, at(time))
    site.instructor.send(site.about(ann), count="1")
    upload(site, {"ann.json": {"q": 3}}, at("01 09:00"))
    assert site.grades("a") == {"ann": ("graded", 1)}


def test_an_extension_here_outweighs_a_platforms_word_that_work_is_late(site):
    open_with_a_penalty(site)
    site.instructor.send(site.about(site.add("12345")), EXTEND)
    for name, value, day in (("nameof_12345_998", 2, 1), ("nameof_LATE_12345_999", 1, 3)):
        upload(site, {f"{name}_answers.json": {"q": value}}, f"student,Submitted\n12345,2027-03-0{day} 13:00\n")
    assert on_the_site_and_by_batch(site) == {"12345": ("graded", "1")}


@pytest.mark.parametrize(("days", "mark", "is_told"), [(0, 18, False), (7, 4, True)])
def test_staff_hear_when_the_latest_attempt_costs_more_than_an_earlier_one(site, days, mark, is_told):
    ann, home = staged_class(site)
    site.wait(days=1, minutes=1)
    ann.hand_in(SCREEN, typed("ranking", "cutoff"), PREDICTIONS)
    ann.send(f"{home}attempts/1/commit")
    site.wait(days=days)
    ann.hand_in(SCREEN, typed("ranking", "report", "shortfall"))
    assert site.grades(SCREEN) == {"ann": ("graded", mark)}
    assert ("attempt 1 was less late" in site.instructor.read(f"/staff/{SCREEN}/results/")) == is_told
    assert ("with a late attempt" in site.instructor.read(f"/staff/{SCREEN}/publish/")) == is_told
    site.instructor.send(site.about(ann, SCREEN), count="1")
    assert site.grades(SCREEN) == {"ann": ("graded", 9)}


def test_staff_hear_of_a_late_upload_whichever_download_came_first(site):
    open_with_a_penalty(site)
    site.add("ann")
    for value, time in ((1, "03 13:00"), (2, "01 13:00")):
        upload(site, {"ann.json": {"q": value}}, at(time))
    assert "Attempt 1 is late, and attempt 2 counts" in site.instructor.read("/staff/a/results/")


def test_a_new_time_for_one_upload_moves_no_other_attempt(site):
    open_with_a_penalty(site)
    ann = site.add("ann")
    upload(site, {"ann.json": {"q": 3}})
    ann.hand_in("a", {"q:value": "2"})
    site.wait(days=3)
    for value, time in ((1, "01 16:00"), (3, "03 13:00")):
        upload(site, {"ann.json": {"q": value}}, at(time))
        assert site.grades("a") == {"ann": ("graded", 1)}


@pytest.mark.parametrize(("time", "mark"), [("01 11:59", 0), ("01 12:01", 1)])
def test_staff_hear_at_once_if_an_upload_is_older_than_the_attempt_that_counts(site, time, mark):
    open_with_a_penalty(site)
    site.add("ann").hand_in("a", {"q:value": "2"})
    said = [upload(site, {"ann.json": {"q": 1}}, at(time)) for _ in range(2)]
    assert ["For ann, a later or a chosen attempt counts" in page for page in said] == [mark == 0, False]
    assert site.grades("a") == {"ann": ("graded", mark)}


def test_a_later_essay_counts_after_the_less_late_of_two_attempts_was_committed(site):
    from sitekit import DUE

    additions = {
        f"assignments/{SCREEN}.toml": '\n[[question]]\nid = "essay"\nkind = "text"\nprompt = "Discuss."\n',
        f"rubrics/{SCREEN}.toml": "\n[question.essay]\npoints = 20\n",
        "fixtures/cancer.csv": "",
    }
    folder = write("own", {name: (ROOT / name).read_bytes() + more.encode() for name, more in additions.items()})
    site.open(load_definition(Course(folder.resolve()), SCREEN), due=DUE, late_per_day=0.1)
    ann = site.add("ann")
    for files in (PREDICTIONS, PREDICTIONS | {"model.py": "x = 1"}):
        site.wait(days=1, minutes=1)
        ann.hand_in(SCREEN, typed("ranking", "cutoff"), files)
    ann.send(f"/a/{SCREEN}/attempts/1/commit")
    assert site.grades(SCREEN) == {"ann": ("graded", 7)}
    site.wait(days=1)
    ann.hand_in(SCREEN, typed("ranking", "report", "shortfall") | {"essay:text": "Because."})
    assert site.grades(SCREEN) == {"ann": ("pending", 8)}
