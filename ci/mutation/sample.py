"""A seeded random sample of mechanical mutants, which nobody has chosen to flatter the suite."""

import random
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutation.build import Build, BuildError
from mutation.sites import Site, all_sites
from mutation.trial import mutated, run_tests

# The tests that are tried on a mutant, by the first prefix that its file has. The likeliest to kill
# come first, and the first kill ends the trial. Leaving a test out can only lower the score.
SA = ["sa.c*", "events.*", "sa.[d-l]*", "sa.[n-z]*", "sa.[abm]*"]
ACCESS = ["mad.*", "smi.*", "rmpp.*", "cm.*", "mthca.*"]
TESTS = {
    "reference/access/cm/": ["cm.*", "ipoib.*"],
    "reference/access/sa_client/": ["ipoib.*"],
    "reference/access/": [*ACCESS, "events.report.*", "sa.header.*", "sm.info.*"],
    "reference/ipoib/": ["ipoib.*"],
    "reference/manager/umad/": ["sm.info.*", "sm.discovery.*", "sa.header.*", "sa.records.*"],
    "reference/mthca/": ["mthca.*", "verbs.*", "transport.*", "*_on_infinihost", "ipoib.*"],
    "reference/sa/": SA,
    "reference/wire/": ["sa.records.*", *ACCESS, "sm.*", *SA, "ipoib.*"],
    "reference/": ["sm.*", *SA],
}


def killer_of(build: Build, site: Site) -> str | None:
    """Raises BuildError if the change is not valid C++."""
    patterns = next(tests for prefix, tests in TESTS.items() if site.file.startswith(prefix))
    with mutated(build, site.file, site.applied()) as command:
        for pattern in patterns:
            results = run_tests(command, [pattern], "--fail-fast")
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
