"""Finds the places where a mechanical change can be made. It counts on clang-format's layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from mutation.build import ROOT

COMMENT_OR_LITERAL = re.compile(r'//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"|^#.*', re.MULTILINE)
BOUND = re.compile(r" [<>]=? | [+-] 1\b")
CONDITION = re.compile(r"\b(?:if|while) \(")
# A call or an assignment that starts a statement, on one line or several.
STATEMENT = re.compile(
    r"(?<=[;{})]\n)(?:\s*\n)* +((?!return\b)[+\-*]*[A-Za-z_][\w.:\[\]]*(?:->[\w.]+)*"
    r"(?:\(| [-+|&]?= |\+\+|--|(?=;))[^;{}]*;)")


@cache
def text_of(file: str) -> str:
    return (ROOT / file).read_text()


@dataclass(frozen=True)
class Site:
    file: str
    kind: str
    start: int
    end: int

    def place(self) -> str:
        line = text_of(self.file).count("\n", 0, self.start) + 1
        return f"{self.file}:{line}"

    @cached_property
    def name(self) -> str:
        """Names the mutant in a way that outlives edits elsewhere. Like lines are numbered."""
        text = text_of(self.file)
        first = text.rfind("\n", 0, self.start) + 1
        last = text.find("\n", self.end)
        marked = f"{text[first:self.start]}[[{text[self.start:self.end]}]]{text[self.end:last]}"
        name = f"{self.kind} {self.file}: {' '.join(marked.split())}"
        lines = [line.strip() for line in text[:first].splitlines()]
        earlier = lines.count(text[first:last].strip())
        return f"{name} (#{earlier + 1})" if earlier else name


def closing(code: str, start: int) -> int:
    depth = 1
    for position in range(start, len(code)):
        depth += {"(": 1, ")": -1}.get(code[position], 0)
        if depth == 0:
            return position
    raise ValueError("a bracket is not closed")


def sites_in(file: str) -> Iterator[Site]:
    text = text_of(file)
    code = COMMENT_OR_LITERAL.sub(lambda match: " " * len(match[0]), text)
    for match in CONDITION.finditer(code):
        end = closing(code, match.end())
        start = max(match.end(), code.rfind("; ", match.end(), end) + 1)
        condition = code[start:end]
        # Neither a declaration nor the end of a lambda can be negated.
        if not re.search(r" =\s", condition) and condition.count("}") == condition.count("{"):
            yield Site(file, "negate", start, end)
    for match in BOUND.finditer(code):
        yield Site(file, "bound", match.start(), match.end())
    for match in STATEMENT.finditer(code):
        if not match[1].startswith(("assert(", "static_assert(")):
            yield Site(file, "drop", match.start(1), match.end(1))


def sites_under(pattern: str) -> list[Site]:
    files = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob(pattern)
                   if not path.stem.endswith("_test"))
    return [site for file in files for site in sites_in(file)]
