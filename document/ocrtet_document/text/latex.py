"""Check the LaTeX of a formula, which a model or a caller wrote, and make it safe to embed."""

from __future__ import annotations

import re

_TOKEN = re.compile(r"\\(?:begin|end) *\{[^{}]*\}|\\[A-Za-z]+|\\.|\S", re.DOTALL)
# These reach beyond the formula: to files, addresses, the page's markup or later formulas.
_FORBIDDEN = re.compile(
    r"\\(?:href|url|html\w*|include\w*|input|write|open\w+|read|[gex]?def|let|global|csname"
    r"|catcode|(?:re)?newcommand|(?:re)?newenvironment|require|class|cssId|style|unicode|special)"
)
_ARGUMENTS = {"^": 1, "_": 1, r"\sqrt": 1, r"\frac": 2, r"\dfrac": 2, r"\tfrac": 2, r"\binom": 2}
_CLOSERS = {"{": "}", r"\left": r"\right"}
_MAX_DEPTH = 50


def tokens_of(latex: str) -> list[str]:
    return [re.sub(r"(?<=\w) +", "", token) for token in _TOKEN.findall(latex)]


def fault_of(latex: str) -> str | None:
    """Why it is no well-formed formula, in words that quote none of it."""
    tokens = tokens_of(latex)
    if not tokens:
        return "it is empty"
    if any(
        _FORBIDDEN.fullmatch(token) or token in ("$", "%", "\\", r"\]", r"\)") for token in tokens
    ):
        return "it has a command that does not belong in a formula"
    closers: list[str] = []
    owed = [0]  # for the whole and for each open group, the arguments that it still needs
    for token in tokens:
        is_closer = token in _CLOSERS.values() or token.startswith(r"\end{")
        if owed[-1] and (is_closer or token in ("^", "_", "&")):
            return "a command lacks an argument"
        if is_closer:
            if closers[-1:] != [token]:
                return "its brackets do not match"
            del closers[-1], owed[-1]
            continue
        owed[-1] = max(0, owed[-1] - 1) + _ARGUMENTS.get(token, 0)
        if token in _CLOSERS or token.startswith(r"\begin{"):
            closers.append(_CLOSERS.get(token) or token.replace("begin", "end", 1))
            owed.append(0)
        if len(closers) > _MAX_DEPTH:
            return "it is nested too deeply"
    return "it is cut short" if closers or owed[0] else None


def embeddable(latex: str) -> str:
    """On one line, and with spaces that keep a viewer from seeing a tag or a link in it."""
    return re.sub(r"(?<=<)(?=\S)|(?<=\])(?=[(\[:])", " ", " ".join(latex.split()))
