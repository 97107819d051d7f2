"""Finds the checks that nothing has made fail. Such a check may be unable to."""

import json
import tomllib
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from heapq import nsmallest
from math import prod
from pathlib import Path

from mutation.bench import Bench, Run, logged_checks
from mutation.build import ROOT
from mutation.likeness import words_in

# A mutant that has ended so many tests before their check was made breaks something more basic.
MOST_EARLY_ENDS = 4
# A check in a helper, or in a family of tests, is made by hundreds. Some of them stand for all.
MOST_RUNS = 12


class Checks:
    """A check is a place in the source. It may have several names, and be made by many tests."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self.names: dict[str, set[str]] = defaultdict(set)
        self.failed: set[str] = set()
        self._runs: dict[str, dict[Run, None]] = defaultdict(dict)
        self._places: dict[tuple[str, str], set[str]] = defaultdict(set)  # By test and name.
        for run, checks in bench.checks.items():
            for check in checks:
                self.names[check.place].add(check.name)
                self._runs[check.place][run] = None
                self._places[check.test, check.name].add(check.place)
        self._tried: set[tuple[int, Run]] = set()
        self._early_ends: Counter[int] = Counter()
        self._words = [words_in(site.name) for site in bench.sites]
        self._commonness = Counter(word for words in self._words for word in words)
        self._rarities: dict[Run, dict[int, float]] = defaultdict(dict)
        for mutant, chances in bench.chances.items():
            commonness = Counter(chances.values())
            for run, count in chances.items():
                self._rarities[run][mutant] = len(chances) * commonness[count] ** 0.5

    def credit_baseline(self, file: Path) -> None:
        for test, known in json.loads(file.read_text())["known"].items():
            for name in known.get("checks", []):
                self._credit(test, name)
                self._credit(test, name.rpartition(": ")[0])  # Without how it has failed.

    def credit_log(self, file: Path) -> None:
        for check in logged_checks(file.read_text()):
            if check.result == "failed":
                self._credit(check.test, check.name, check.place)

    def _credit(self, test: str, name: str, place: str = "") -> None:
        """Lines move, so the name counts, unless the test has it in several places."""
        places = self._places[test.partition("@")[0], name]
        self.failed |= places if len(places) == 1 else places & {place}

    def replay_witnesses(self, mutant: int) -> None:
        for run in list(self._bench.witnesses[self._bench.sites[mutant].name]):
            if any(check.place not in self.failed for check in self._bench.checks.get(run, [])):
                self._try(mutant, run)

    def provoke(self, place: str, most_mutants: int) -> None:
        if place in self.failed:
            return
        tries = 0
        for mutant, run in self._candidates(place, 20 * most_mutants):
            if place in self.failed or tries == most_mutants:
                return
            if (mutant, run) not in self._tried and self._early_ends[mutant] < MOST_EARLY_ENDS:
                tries += 1
                was_made = place in self._try(mutant, run)
                self._early_ends[mutant] = 0 if was_made else self._early_ends[mutant] + 1

    def _candidates(self, place: str, count: int) -> list[tuple[int, Run]]:
        """The rarest first. One that shares rare words with the check counts as rarer."""
        runs = list(self._runs[place])
        words = words_in(f"{min(self.names[place])} {runs[0].test}")
        likeness = [prod(len(self._words) / self._commonness[word] for word in words & its_words)
                    for its_words in self._words]
        ranks = {(mutant, run): rarity * (1 + turn) / likeness[mutant]
                 for turn, run in enumerate(runs[::len(runs) // MOST_RUNS + 1])
                 if run.setup != "stand-alone"
                 for mutant, rarity in self._rarities[run].items()}
        return nsmallest(count, ranks, key=ranks.__getitem__)

    def _try(self, mutant: int, run: Run) -> set[str]:
        """Returns the checks that were made."""
        self._tried.add((mutant, run))
        checks = self._bench.run(mutant, run).checks
        if news := {check.place for check in checks if check.result == "failed"} - self.failed:
            self.failed |= news
            self._bench.witnesses[self._bench.sites[mutant].name].add(run)
        return {check.place for check in checks}


def explanations() -> dict[str, list[str]]:
    """For each kind, patterns of a file's name below conformance/, a colon and a check's name."""
    table = tomllib.loads(Path(__file__).with_name("unfailed.toml").read_text())
    return {kind: entry["checks"] for kind, entry in table.items() if kind != "schema"}


def show(checks: Checks) -> bool:
    kinds = explanations()
    totals: Counter[str] = Counter()
    for file, line in sorted((place.split(":")[0], int(place.split(":")[1]))
                             for place in checks.names.keys() - checks.failed):
        name = min(checks.names[f"{file}:{line}"])
        label = f"{file.removeprefix('conformance/')}: {name}"
        kind = next((kind for kind, patterns in kinds.items()
                     if any(fnmatchcase(label, pattern) for pattern in patterns)), "")
        totals[kind] += 1
        if not kind:
            print(f"{file}:{line}\t{name}")
    unexplained = totals.pop("", 0)
    print(f"{len(checks.names.keys() & checks.failed)} of {len(checks.names)} checks have failed; "
          f"{totals.total()} of the others are explained, and {unexplained} are not")
    for kind, count in totals.most_common():
        print(f"{count:6}  {kind}")
    return unexplained == 0


def run(bench: Bench, logs: list[Path], most_mutants: int, jobs: int) -> bool:
    """Returns whether each check has failed, or has an explanation."""
    checks = Checks(bench)
    for file in ROOT.glob("ci/baselines/*.json"):
        checks.credit_baseline(file)
    for file in logs:
        checks.credit_log(file)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(checks.replay_witnesses, range(len(bench.sites))))
        list(pool.map(lambda place: checks.provoke(place, most_mutants), checks.names))
    return show(checks)
