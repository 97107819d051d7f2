"""A seeded random sample of mechanical mutants, which nobody has chosen to flatter the suite."""

import random
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutation.build import Build, BuildError
from mutation.scope import selections_for
from mutation.sites import Site, all_sites
from mutation.trial import mutated, run_tests


def killer_of(build: Build, site: Site) -> str | None:
    """Raises BuildError if the change is not valid C++."""
    with mutated(build, site.file, site.applied()) as command:
        for selection in selections_for(site.file):
            pattern, *options = selection.split()
            results = run_tests(command, [pattern], *options, "--fail-fast")
            if killer := next((result.id for result in results if result.accuses), None):
                return killer
            if not results:
                return "the start of the SM"
    return None


def outcome_of(build: Build, site: Site, equivalent: dict[str, str]) -> tuple[str, str]:
    if site.change() in equivalent:
        return "equivalent", equivalent[site.change()]
    try:
        killer = killer_of(build, site)
    except BuildError:
        return "invalid", ""
    return ("killed", killer) if killer else ("survived", site.place())


def run(build: Build, count: int, seed: int, matching: str, jobs: int) -> None:
    """Draws until `count` mutants have built."""
    equivalent = tomllib.loads(Path(__file__).with_name("equivalent.toml").read_text())["mutants"]
    sites = [site for site in all_sites() if matching in site.change()]
    random.Random(seed).shuffle(sites)
    print(f"{len(sites)} places; seed {seed}", flush=True)
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        while sites and (missing := count - totals.total() + totals["invalid"]) > 0:
            batch, sites = sites[:missing], sites[missing:]
            outcomes = pool.map(lambda site: outcome_of(build, site, equivalent), batch)
            for site, (outcome, detail) in zip(batch, outcomes):
                totals[outcome] += 1
                print(f"{outcome}\t{site.change()}\t{detail}", flush=True)
    changed = totals["killed"] + totals["survived"]
    print(f"{totals['killed']} of {changed} are killed ({totals['killed'] / max(changed, 1):.1%}); "
          f"{totals['equivalent']} more change no behaviour")
