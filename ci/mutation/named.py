"""Defects that have shipped in other stacks, put into the reference one at a time."""

import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from mutation.build import ROOT, Build, BuildError
from mutation.trial import mutated, run_tests


@dataclass(frozen=True)
class Defect:
    name: str
    what: str
    file: str
    find: str
    replace: str
    test: str
    shows: str = ""  # A text that the test's message must have.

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
    if any(result.verdict != "pass" for result in control):
        return False, f"{defect.test} does not pass on the reference itself"
    try:
        with mutated(build, defect.file, defect.applied()) as command:
            results = run_tests(command, [defect.test])
    except BuildError as error:
        return False, f"it does not build:\n{error}"
    for result in results:
        if result.accuses and defect.shows in result.message:
            return True, f"{result.id}: {result.verdict}"
    return False, f"it survives {results[0].id}: {results[0].verdict} {results[0].message}"


def run(build: Build, defects: list[Defect], jobs: int) -> bool:
    killed = 0
    with ThreadPoolExecutor(jobs) as pool:
        verdicts = pool.map(lambda defect: judge(build, defect), defects)
        for defect, (is_killed, how) in zip(defects, verdicts):
            print(f"{'killed' if is_killed else 'NOT KILLED'}  {defect.name}  {how}", flush=True)
            killed += is_killed
    print(f"{killed} of {len(defects)} named defects are killed")
    return killed == len(defects)
