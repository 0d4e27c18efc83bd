"""Notices values that were given under the name of another model, split, class or group."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from grader.questions.base import Given, Verdict
from grader.questions.hints import tell
from grader.questions.metrics.ranging import as_number
from grader.records.data import Words
from grader.tasks.diagnosis import Account, best_accounts
from grader.tasks.summaries import SUMMARY_MISTAKES
from grader.tasks.tolerance import Tolerance, is_rounding, places

_FEW = 10
"""Among more parts than this, a wrong value often equals some other part's by chance."""
_FEWEST_DECIMALS, _MOST_DECIMALS = 4, 6
"""At which one value alone must match among many parts. Beyond the most, float32 would differ."""


class MixUps:
    """Explains one part's wrong values by those of its siblings, or, under the name "", of all the groups together."""

    def __init__(
        self,
        parts: Mapping[str, Mapping[str, Verdict]],
        written: Mapping[str, Given],
        metrics: Collection[str],
        tolerance: Tolerance,
        words: Words,
    ) -> None:
        """`parts` has the verdicts of those that may be named, and `written` the student's values. Both go by name."""
        self.names, self.written, self.tolerance, self.words = list(parts), written, tolerance, words
        self.true = [{metric: as_number(verdict) for metric, verdict in each.items()} for each in parts.values()]
        self.by_metric = {metric: np.array([each.get(metric) for each in self.true], float) for metric in metrics}
        are_many = len(parts.keys() - {""}) > _FEW
        self.in_doubt = {metric for metric in metrics if are_many and not self._is_reordered(metric)}
        """The metrics in which a match with another part may well be chance."""

    def _is_reordered(self, metric: str) -> bool:
        """Tell whether the student has the right values, under whatever names."""
        mine = (self.written[name].get(metric) for name in self.names if name)
        true = (each.get(metric) for name, each in zip(self.names, self.true, strict=True) if name)
        given, right = (sorted(v for v in values if isinstance(v, int | float)) for values in (mine, true))
        return len(given) == len(right) and all(map(self.tolerance.agrees, given, right))

    def _is_beyond_chance(self, given: Given, theirs: Mapping[str, float | None], unexplained: Collection[str]) -> bool:
        """Among many parts, a match must leave no wrong value without a cause, and be of several values or digits."""
        matches = {metric: true for metric, true in theirs.items() if self.tolerance.agrees(given[metric], true)}
        if not matches or not matches.keys() >= set(unexplained):
            return False
        (metric, true), *more = matches.items()
        decimals = min(places(given[metric]), _MOST_DECIMALS)
        return bool(more) or (decimals >= _FEWEST_DECIMALS and is_rounding(given[metric], true or 0, decimals))

    def _accounts(
        self, own_name: str, given: Given, wrong: Sequence[str], unexplained: Collection[str]
    ) -> Iterator[Account]:
        """Try only the parts that have some value near a wrong one, so that the cost is not that of every pair."""
        is_near = np.any([self.tolerance.may_agree(given[metric], self.by_metric[metric]) for metric in wrong], axis=0)
        for place in np.flatnonzero(is_near).tolist():
            name, theirs = self.names[place], {metric: v for metric, v in self.true[place].items() if metric in wrong}
            if not name:
                yield Account(SUMMARY_MISTAKES["all-groups-together"], theirs)
            elif name != own_name and (
                self.in_doubt.isdisjoint(wrong) or self._is_beyond_chance(given, theirs, unexplained)
            ):
                yield Account(SUMMARY_MISTAKES["other-group"], theirs, name)

    def explain(self, own_name: str, verdicts: Mapping[str, Verdict]) -> None:
        """Change the hints of one part's wrong values, where a mix-up accounts for them best."""
        given = self.written[own_name]
        wrong = [metric for metric in given if metric in verdicts and verdicts[metric].status == "incorrect"]
        wrong = [metric for metric in wrong if isinstance(given[metric], int | float) and given[metric] not in (0, 1)]
        causes = Counter(code for metric in wrong for code in verdicts[metric].diagnoses)
        # By wrong value: how many values the cause that it already has explains.
        rivals = {metric: max((causes[code] for code in verdicts[metric].diagnoses), default=0) for metric in wrong}
        accounts = self._accounts(own_name, given, wrong, [metric for metric in wrong if not rivals[metric]])
        found = best_accounts(accounts, given, wrong, lambda _, mine, true: self.tolerance.agrees(mine, true))
        better = {}
        for metric, diagnoses in found.items():
            explained, earlier = len(diagnoses[0].explains) if diagnoses else 0, verdicts[metric]
            names_a_part = bool(diagnoses and diagnoses[0].detail)
            is_level = explained == rivals[metric] and not (names_a_part and metric in self.in_doubt)
            if explained > rivals[metric] or (is_level and explained > 1):
                better[metric] = diagnoses
            elif is_level and explained:
                # One value alone could fit by chance, so it only joins a cause that is as weak.
                mistake, detail = diagnoses[0].mistake, diagnoses[0].detail
                earlier.message = f"{mistake.worded(self.words, detail)} Or else: {earlier.message}"
                earlier.diagnoses = (mistake.code, *earlier.diagnoses)
        tell(verdicts, better, self.words)
