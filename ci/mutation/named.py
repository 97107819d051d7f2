"""Defects that have shipped in other stacks, put into the reference one at a time."""

import tomllib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from mutation.build import ROOT, Build, BuildError
from mutation.variant import Result, mutated, run_property, run_tests

PROPERTIES = "ipoib_properties_test"


@dataclass(frozen=True)
class Defect:
    name: str
    what: str
    file: str
    find: str
    replace: str
    test: str
    shows: str = ""  # A text that the test's message must have.
    properties: Sequence[str] = ()  # Tests of PROPERTIES. Each must fail too, and show that text.

    def is_caught_by(self, result: Result) -> bool:
        return result.accuses and self.shows in result.message

    def applied(self) -> str:
        text = (ROOT / self.file).read_text()
        if (count := text.count(self.find)) != 1:
            raise ValueError(f"{self.name}: its text is in {self.file} {count} times, not once")
        return text.replace(self.find, self.replace)


def load(patterns: list[str]) -> list[Defect]:
    """Raises ValueError unless every defect still applies, whether chosen or not."""
    table = tomllib.loads(Path(__file__).with_name("named.toml").read_text())
    defects = [Defect(f"{group}.{name}", **fields) for group, entries in table.items()
               if group != "schema" for name, fields in entries.items()]
    for defect in defects:
        defect.applied()
    for pattern in patterns:
        if not any(fnmatch(defect.name, pattern) for defect in defects):
            raise ValueError(f"no defect is named {pattern}")
    return [defect for defect in defects if any(fnmatch(defect.name, each) for each in patterns)]


def judge(build: Build, defect: Defect) -> tuple[bool, str]:
    control = run_tests([str(build.program("ibconform")), "run"], [defect.test])
    control += [run_property(build.program(PROPERTIES), name) for name in defect.properties]
    for result in control:
        if result.verdict != "pass":
            return False, f"{result.id} does not pass on the reference itself: {result.verdict}"
    others = [PROPERTIES] if defect.properties else []
    try:
        with mutated(build, defect.file, defect.applied(), *others) as command:
            results = run_tests(command, [defect.test])
            properties = [run_property(Path(command[0]).with_name(PROPERTIES), name)
                          for name in defect.properties]
    except BuildError as error:
        return False, f"it does not build:\n{error}"
    needed = [next(filter(defect.is_caught_by, results), results[0]), *properties]
    for result in needed:
        if not defect.is_caught_by(result):
            return False, f"it survives {result.id}: {result.verdict} {result.message}"
    return True, ", ".join(f"{result.id}: {result.verdict}" for result in needed)


def run(build: Build, defects: list[Defect], jobs: int) -> bool:
    if any(defect.properties for defect in defects) and not build.program(PROPERTIES).exists():
        raise RuntimeError(f"{PROPERTIES} is not built in {build.folder}")
    killed = 0
    with ThreadPoolExecutor(jobs) as pool:
        verdicts = pool.map(lambda defect: judge(build, defect), defects)
        for defect, (is_killed, how) in zip(defects, verdicts):
            print(f"{'killed' if is_killed else 'NOT KILLED'}  {defect.name}  {how}", flush=True)
            killed += is_killed
    print(f"{killed} of {len(defects)} named defects are killed")
    return killed == len(defects)
