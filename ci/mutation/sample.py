"""Mechanical mutants of the reference: a seeded random sample that nobody has chosen, or all."""

import random
import tomllib
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from mutation.bench import Bench, Run
from mutation.likeness import Likeness


def most_specific_first(chances: dict[Run, int]) -> list[Run]:
    """Most tests reach a place only in passing, and so equally often. The others come first.

    Tests of one topic that reach it equally often are probably alike, so the topics take turns.
    """
    commonness = Counter(chances.values())
    turns: Counter[tuple[int, str]] = Counter()
    ranks = {}
    for run, count in chances.items():
        alike = (count, run.test.rpartition(".")[0])
        turns[alike] += 1
        ranks[run] = commonness[count] * turns[alike] ** 2
    return sorted(chances, key=ranks.__getitem__)


class Hunt:
    def __init__(self, bench: Bench, most_tests: int | None) -> None:
        self._bench = bench
        self._most_tests = most_tests
        self._likeness = Likeness(bench.checks)
        self._killers_in: dict[str, list[Run]] = defaultdict(list)  # By file, the latest last.
        # By file: a test that reaches rare places there is about that file.
        self._interest: dict[str, dict[Run, float]] = defaultdict(lambda: defaultdict(float))
        for mutant, chances in bench.chances.items():
            interest = self._interest[bench.sites[mutant].file]
            for run in chances:
                interest[run] += 1 / len(chances)
        self._equivalent: dict[str, str] = tomllib.loads(
            Path(__file__).with_name("equivalent.toml").read_text())["mutants"]

    def outcome_of(self, mutant: int) -> tuple[str, str]:
        """One that is listed as equivalent is tried too, since a kill would refute that."""
        site = self._bench.sites[mutant]
        if killer := self._killer_of(mutant):
            return "refuted" if site.name in self._equivalent else "killed", killer.test
        if site.name in self._equivalent:
            return "equivalent", self._equivalent[site.name]
        return "survived", f"{site.place()}, which {len(self._bench.chances[mutant])} tests reach"

    def _killer_of(self, mutant: int) -> Run | None:
        site, chances = self._bench.sites[mutant], self._bench.chances[mutant]
        witnesses, neighbours = self._bench.witnesses[site.name], self._killers_in[site.file]
        likely = [run for run in (*witnesses, *neighbours[-3:]) if run in chances]
        by_interest = sorted(chances, key=self._interest[site.file].__getitem__, reverse=True)
        by_words = self._likeness.most_like_first(site.name, chances)
        in_turn = chain.from_iterable(zip(by_words, most_specific_first(chances), by_interest))
        runs = list(dict.fromkeys([*likely, *in_turn]))
        for run in runs[:self._most_tests]:
            if self._bench.run(mutant, run).accuses:
                witnesses.add(run)
                neighbours.append(run)
                return run
        return None


def matching(bench: Bench, text: str) -> list[int]:
    mutants = [mutant for mutant in bench.of_reference if text in bench.sites[mutant].name]
    if not mutants:
        raise ValueError(f"no mutant has {text!r} in its name")
    return mutants


def drawn(mutants: list[int], count: int, seed: int) -> list[int]:
    print(f"{len(mutants)} places; seed {seed}", flush=True)
    random.Random(seed).shuffle(mutants)
    return mutants[:count]


def run(bench: Bench, mutants: list[int], most_tests: int | None, jobs: int) -> bool:
    """Returns whether equivalent.toml was right."""
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = pool.map(Hunt(bench, most_tests).outcome_of, mutants)
        for mutant, (outcome, detail) in zip(mutants, outcomes):
            totals[outcome] += 1
            print(f"{outcome}\t{bench.sites[mutant].name}\t{detail}", flush=True)
    killed = totals["killed"] + totals["refuted"]
    changed = killed + totals["survived"]
    print(f"{killed} of {changed} are killed ({killed / max(changed, 1):.1%}); "
          f"{totals['equivalent']} more change no behaviour")
    return totals["refuted"] == 0
