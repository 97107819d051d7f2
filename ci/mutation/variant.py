"""Runs tests on a copy of the reference in which one file has been replaced."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mutation.build import ROOT, Build

# A mutant may loop or grow for ever. These limits hold for each test's own process, and are far
# above what any test of the reference needs.
LIMITS = ["prlimit", "--cpu=6", f"--as={2 << 30}"]


@dataclass(frozen=True)
class Result:
    id: str
    verdict: str
    message: str

    @property
    def accuses(self) -> bool:
        """A test that could not reach its point has not caught anything."""
        return self.verdict in ("fail", "warn")


def run_tests(command: list[str], filters: list[str]) -> list[Result]:
    with tempfile.TemporaryDirectory() as out:
        selection = [word for pattern in filters for word in ("--filter", pattern)]
        done = subprocess.run([*LIMITS, *command, *selection, "-j1", "--out", out],
                              capture_output=True, text=True, errors="replace")
        report = Path(out, "report.json")
        if not report.exists():
            raise RuntimeError(f"{command[0]} wrote no report: {done.stderr.strip()}")
        return [Result(test["id"], test["verdict"], test["message"])
                for test in json.loads(report.read_text())["tests"]]


def run_property(program: Path, name: str) -> Result:
    """Its verdict is `missing` if the program has no such test."""
    done = subprocess.run([*LIMITS, str(program), f"--gtest_filter={name}", "--gtest_color=no"],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace")
    if done.returncode != 0:
        return Result(name, "fail", done.stdout)
    return Result(name, "pass" if f"OK ] {name} " in done.stdout else "missing", "")


@contextmanager
def mutated(build: Build, file: str, text: str, *others: str) -> Iterator[list[str]]:
    """Yields the command that judges the reference with `text` in place of this file.

    Changed copies of the other programs are left beside the changed reference.
    """
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        changed = build.compile_changed(ROOT / file, text, work)
        # Only the stand-alone SM has the code that talks to libibumad.
        name = "ibconform-sm" if file.startswith("reference/manager/umad/") else "ibconform"
        for program in (name, *others):
            build.link(program, [changed], work / program)
        if name == "ibconform":
            yield [str(work / name), "run"]
        else:
            yield [str(build.program("ibconform")), "run", "--sm", str(work / name)]
