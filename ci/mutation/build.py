"""Makes variants of a program in an existing build, leaving the build and the source untouched.

A changed copy of a source file is compiled as the build would compile it, and linked ahead of the
libraries. The linker then has no use for the original object.
"""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class BuildError(Exception):
    """The compiler or the linker has failed."""


@dataclass(frozen=True)
class Unit:
    """What one run of the compiler reads: a source file, or a list of a folder's files."""

    file: Path
    arguments: list[str]  # Without the input and the output.
    output: Path

    @property
    def is_folder(self) -> bool:
        return self.file.parent.name == "Unity"

    def sources(self) -> list[Path]:
        if not self.is_folder:
            return [self.file]
        lines = self.file.read_text().splitlines()
        return [Path(line.split('"')[1]) for line in lines if line.startswith("#include")]


def without_options(arguments: list[str], *options: str) -> list[str]:
    """Leaves out these options, each with its value."""
    dropped = {i + step for i, word in enumerate(arguments) if word in options for step in (0, 1)}
    return [word for i, word in enumerate(arguments) if i not in dropped]


class Build:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.units = []
        for entry in json.loads((self.folder / "compile_commands.json").read_text()):
            words = shlex.split(entry["command"])
            self.units.append(Unit(Path(entry["file"]), without_options(words, "-o", "-c"),
                                   self.folder / words[words.index("-o") + 1]))
        self._links: dict[str, list[str]] = {}

    def program(self, name: str) -> Path:
        return self.folder / ("tests" if name.endswith("_test") else "bin") / name

    def units_under(self, folder: Path) -> list[Unit]:
        """Those whose sources all lie there, but for unit tests."""
        return [
            unit for unit in self.units
            if all(path.is_relative_to(folder) and not path.stem.endswith("_test")
                   for path in unit.sources())
        ]

    def compile(self, unit: Unit, source: Path, output: Path, *flags: str) -> None:
        self._run([*unit.arguments, "-w", *flags, "-c", str(source), "-o", str(output)])

    def compile_changed(self, original: Path, text: str, work: Path) -> Path:
        """Returns the object that has `text` in place of a source file."""
        unit = next(unit for unit in self.units if original in unit.sources())
        source = changed = work / original.name
        changed.write_text(text)
        if unit.is_folder:
            source = work / "folder.cpp"
            source.write_text(unit.file.read_text().replace(str(original), str(changed)))
        # A whole folder takes long to optimise. A single file must match its precompiled header.
        self.compile(unit, source, work / "changed.o", *(["-O0"] if unit.is_folder else []))
        return work / "changed.o"

    def link(self, name: str, objects: list[Path], output: Path, *flags: str) -> None:
        compiler, *rest = self._link_command(name)
        # With any main() of their own first, the objects win over the program's.
        self._run([compiler, *map(str, objects), *rest, "-Wl,--allow-multiple-definition", *flags,
                   "-o", str(output)])

    def _link_command(self, name: str) -> list[str]:
        if name not in self._links:
            target = self.program(name).relative_to(self.folder)
            line = self._run(["ninja", "-t", "commands", "-s", str(target)])
            words = [word for word in shlex.split(line)
                     if word not in (":", "&&") and "--dependency-file" not in word]
            self._links[name] = without_options(words, "-o")
        return self._links[name]

    def _run(self, command: list[str]) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise BuildError(done.stderr[:6000])
        return done.stdout
