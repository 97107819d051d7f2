"""Builds all mechanical mutants at once: one copy of the code, with a switch at each place.

trials/switches.h has the switches. The sources are never edited.
"""

import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutation.build import ROOT, Build, Unit
from mutation.sites import Site, sites_under, text_of

REFERENCE = "reference/**/*.cpp"
# Our own code that suites judge too: the SMA, the PMA, the adapter model and its transport.
EQUIPMENT = [f"conformance/fabric/{name}.cpp" for name in (
    "attributes", "directed_route", "links", "pma", "port_settings", "sma", "tables", "traps",
)] + ["conformance/transport/*.cpp", "conformance/adapters/infinihost/*.cpp"]
STAND_ALONE_SM = "reference/manager/umad/"

SWITCHES = Path(__file__).parent / "trials/switches.h"
# What the compiler evaluates cannot be switched later, so such a mutant is never killed.
CONSTANT = re.compile(r"^constexpr [^\n=]*\) \{\n.*?^\}|\bconstexpr [^\n;]*=[^;]*;", re.M | re.S)


def is_constant(site: Site) -> bool:
    return any(site.start in range(*match.span())
               for match in CONSTANT.finditer(text_of(site.file)))


def insertions(site: Site, number: int) -> list[tuple[int, str]]:
    is_on = f"::mutant::IsOn({number})"
    if site.kind == "negate":
        return [(site.start, f"{is_on} != bool("), (site.end, ")")]
    if site.kind == "drop":
        return [(site.start, f"if ({is_on}); else ")]
    if text_of(site.file)[site.end - 1] == "1":
        return [(site.end, f" * !{is_on}")]
    return [(site.start, f" << ::mutant::Bound{{{number}}}")]


def write_if_changed(file: Path, text: str) -> None:
    if not file.exists() or file.read_text() != text:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def is_older(product: Path, inputs: list[Path]) -> bool:
    return not product.exists() or any(
        each.stat().st_mtime > product.stat().st_mtime for each in inputs)


class Schemata:
    """A mutant's number is its index in `sites`. Those of the reference come first."""

    def __init__(self, build: Build, jobs: int) -> None:
        self.build = build
        self.folder = build.folder / "mutants"
        self.sites = sites_under(REFERENCE)
        self.of_reference = range(len(self.sites))
        self.sites += [site for pattern in EQUIPMENT for site in sites_under(pattern)]
        self._copies = self._write_copies()
        units = [unit for unit in build.units
                 if self._copies.keys() & unit.sources() and "-fPIC" not in unit.arguments]
        with ThreadPoolExecutor(jobs) as pool:
            objects = dict(zip((unit.file for unit in units), pool.map(self._compile, units)))
        of_sm = [unit.file for unit in build.units_under(ROOT / STAND_ALONE_SM)]
        self.sm = self._link("ibconform-sm", self.folder / "ibconform-sm",  # It names a profile.
                             [objects.pop(file) for file in of_sm if file in objects])
        # Beside the other programs, where it finds the bridge and the keeper.
        self.trials = self._link("trials", build.program("mutated-trials"), [*objects.values()])

    def _write_copies(self) -> dict[Path, Path]:
        edits: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, site in enumerate(self.sites):
            if not is_constant(site):
                edits[site.file] += insertions(site, number)
        for file, changes in edits.items():
            text = text_of(file)
            for position, words in reversed(sorted(changes, key=lambda change: change[0])):
                text = text[:position] + words + text[position:]
            write_if_changed(self.folder / file, f'#include "{SWITCHES}"\n#line 1\n{text}')
        return {ROOT / file: self.folder / file for file in edits}

    def _compile(self, unit: Unit) -> Path:
        sources = [self._copies.get(source, source) for source in unit.sources()]
        product = self.folder / unit.output.relative_to(self.build.folder)
        source = product.with_suffix(".cpp")
        write_if_changed(source, "".join(f'#include "{each}"\n' for each in sources))
        # The build knows when a header has changed, and has then made its own object anew.
        if is_older(product, [source, *sources, unit.output, SWITCHES]):
            self.build.compile(unit, source, product, *(["-O1"] if unit.is_folder else []))
        return product

    def _link(self, name: str, product: Path, objects: list[Path]) -> Path:
        if is_older(product, [*objects, self.build.program(name)]):
            self.build.link(name, objects, product)
        return product
