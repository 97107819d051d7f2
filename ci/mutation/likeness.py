"""Guesses from their words which tests are about a place. It only decides what is tried first."""

import re
from collections import Counter
from collections.abc import Iterable
from math import log

from mutation.bench import LoggedCheck, Run


def words_in(text: str) -> set[str]:
    """Their stems, roughly. VLStallCount and vl_stall_count have the same."""
    return {word.lower()[:5] for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])", text)}


class Likeness:
    def __init__(self, checks: dict[Run, list[LoggedCheck]]) -> None:
        self._in_id = {run: words_in(run.test) for run in checks}
        self._words = {run: words_in(" ".join(check.name for check in made)) | self._in_id[run]
                       for run, made in checks.items()}
        counts = Counter(word for words in self._words.values() for word in words)
        self._rarity = {word: log(len(checks) / count) for word, count in counts.items()}

    def most_like_first(self, name: str, runs: Iterable[Run]) -> list[Run]:
        """Each further test of one topic counts for less."""
        words = words_in(name.partition("/")[2])
        scores = {run: sum(self._rarity[word] * (1 + (word in self._in_id[run]))
                           for word in words & self._words[run]) for run in runs}
        turns: Counter[str] = Counter()
        for run in sorted(scores, key=scores.__getitem__, reverse=True):
            topic = run.test.rpartition(".")[0]
            turns[topic] += 1
            scores[run] /= turns[topic] ** 0.5
        return sorted(scores, key=scores.__getitem__, reverse=True)
