"""Tries one mutant on one test, and knows which pairs are worth trying."""

import json
import os
import subprocess
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import NamedTuple

from mutation.schemata import STAND_ALONE_SM, Schemata

NO_MUTANT = -1
# The tests of each way to run the reference. The stand-alone SM runs on the wall clock, so it meets
# one test of each thing that it adds.
SETUPS = {
    "light": ["*"],
    "mthca": ["mad.*", "smi.*", "sm.info.*"],
    "stand-alone": ["sm.info.*", "sa.header.*", "sm.partition_file.comments", "sm.vl15.timeouts_*",
                    "sm.vl15.window_of_1_*", "sm.sweep.at_*", "sa.multipath.request_of_two_*"],
}


class Run(NamedTuple):
    setup: str
    test: str


class LoggedCheck(NamedTuple):
    """A line of IBCONFORM_CHECK_LOG."""

    test: str
    place: str
    rule: str
    result: str
    name: str


def logged_checks(text: str) -> list[LoggedCheck]:
    """Raises ValueError if the text is no such log."""
    rows = [line.split("\t", 4) for line in text.splitlines() if line]
    if any(len(row) != len(LoggedCheck._fields) for row in rows):
        raise ValueError("a line of a check log does not have five fields")
    return [LoggedCheck(*row) for row in rows]


@dataclass(frozen=True)
class Outcome:
    verdict: str
    checks: list[LoggedCheck]
    chances: dict[int, int]  # With no mutant on: how often each would have made a difference.

    @property
    def accuses(self) -> bool:
        """A test that could not reach its point has not caught anything."""
        return self.verdict in ("fail", "warn")


class Trials:
    """One process of trials/main.cpp."""

    def __init__(self, command: list[str], stack: ExitStack) -> None:
        self._log = stack.enter_context(tempfile.NamedTemporaryFile("r", errors="replace"))
        self._process = stack.enter_context(subprocess.Popen(
            ["prlimit", f"--as={2 << 30}", *command], text=True,  # A mutant may grow for ever.
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            env=os.environ | {"IBCONFORM_CHECK_LOG": self._log.name}))

    def run(self, mutant: int, test: str) -> Outcome:
        assert self._process.stdin and self._process.stdout
        print(mutant, test, file=self._process.stdin, flush=True)
        if not (words := self._process.stdout.readline().split()):
            raise RuntimeError(f"{self._process.args!r} has ended in {test}")
        pairs = (word.split(":") for word in words[1:])
        outcome = Outcome(words[0], logged_checks(self._log.read()),
                          {int(number): int(count) for number, count in pairs})
        os.truncate(self._log.name, 0)
        self._log.seek(0)
        return outcome


class Bench:
    """Any number of threads may use it."""

    def __init__(self, schemata: Schemata, cpu_seconds: int, stack: ExitStack) -> None:
        self.sites = schemata.sites
        self.of_reference = schemata.of_reference
        self._schemata = schemata
        self._cpu_seconds = cpu_seconds
        self._stack = stack
        self._trials: dict[tuple[int, str], Trials] = {}
        # For each mutant, the runs in which it has a chance, and how many.
        self.chances: dict[int, dict[Run, int]] = defaultdict(dict)
        self.checks: dict[Run, list[LoggedCheck]] = {}
        for setup, test, checks, chances in self._survey():
            run = Run(setup, test)
            self.checks[run] = [LoggedCheck(*check) for check in checks]
            for number, count in chances:
                self.chances[number][run] = count
        # By a mutant's name, the runs that have caught it before. They are only tried first.
        self.witnesses: dict[str, set[Run]] = defaultdict(set)

    def run(self, mutant: int, run: Run) -> Outcome:
        key = (threading.get_ident(), run.setup)
        if key not in self._trials:
            in_process = run.setup != "stand-alone"
            target = [run.setup, "reference"] if in_process else ["light", str(self._schemata.sm)]
            self._trials[key] = Trials([str(self._schemata.trials), *target, str(len(self.sites)),
                                        str(self._cpu_seconds)], self._stack)
        return self._trials[key].run(mutant, run.test)

    def _survey(self) -> list[tuple[str, str, list[LoggedCheck], list[tuple[int, int]]]]:
        """Runs each test with no mutant on, once for each build."""
        file = self._schemata.folder / "survey.json"
        if not file.exists() or file.stat().st_mtime < self._schemata.trials.stat().st_mtime:
            ids = subprocess.check_output(
                [self._schemata.build.program("ibconform"), "list", "--ids"], text=True).split()
            runs = [Run(setup, test) for setup, globs in SETUPS.items() for test in ids
                    if any(fnmatch(test, glob) for glob in globs)]
            file.write_text(json.dumps([[*run, *self._look_at(run)] for run in runs]))
        return list(json.loads(file.read_text()))

    def _look_at(self, run: Run) -> tuple[list[LoggedCheck], list[tuple[int, int]]]:
        outcome = self.run(NO_MUTANT, run)
        if outcome.verdict not in ("pass", "not_applicable"):
            raise RuntimeError(f"{run.test} ({run.setup}) is {outcome.verdict} with no mutant on")
        if run.setup != "stand-alone":
            return outcome.checks, list(outcome.chances.items())
        # That program is isolated, and cannot tell which of its places it has reached.
        return outcome.checks, [(number, 1) for number, site in enumerate(self.sites)
                                if site.file.startswith(STAND_ALONE_SM)]


@contextmanager
def open_bench(schemata: Schemata, cpu_seconds: int) -> Iterator[Bench]:
    file = schemata.folder / "witnesses.json"
    with ExitStack() as stack:
        bench = Bench(schemata, cpu_seconds, stack)
        for name, runs in (json.loads(file.read_text()) if file.exists() else {}).items():
            bench.witnesses[name] = {Run(*run) for run in runs}
        try:
            yield bench
        finally:
            known = list(bench.witnesses.items())
            file.write_text(json.dumps({name: sorted(runs) for name, runs in known}))
