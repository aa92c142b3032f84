"""Cut prose and code into short runs of words, which survive small edits around them."""

import functools
import keyword
import re
from collections.abc import Callable
from typing import NamedTuple

_WORD = re.compile(r"(?P<word>\w+)|\$\$.{1,2000}?\$\$|\$[^$\n]+\$|\(attachment:\S*", re.S)
_COMMENT_OR_STRING = (
    r'''(?P<comment>#[^\n]*|""".*?"""|\'\'\'.*?\'\'\')|(?P<string>"[^"\n]*"|'[^'\n]*')'''
)
_COMMENT = re.compile(_COMMENT_OR_STRING, re.S)
_CODE = re.compile(rf"{_COMMENT_OR_STRING}|(?P<name>[^\W\d]\w*)|[\w.]*\d|[^\s\w(),]", re.S)

Token = tuple[str, tuple[int, int]]
"""What is compared, and where it stands in the text."""


def _words(text: str, *span: int) -> list[Token]:
    """Without the formulas, since a right formula has few spellings."""
    return [(m[0].casefold(), m.span()) for m in _WORD.finditer(text, *span) if m.lastgroup]


def _comment_words(code: str) -> list[Token]:
    comments = (match for match in _COMMENT.finditer(code) if match.lastgroup == "comment")
    return [word for comment in comments for word in _words(code, *comment.span())]


def _code_tokens(code: str, variables: bool = True) -> list[Token]:
    """Without comments, layout, brackets or commas. It need not be code that runs."""
    tokens = []
    for match in _CODE.finditer(code):
        text, kind, span = match[0], match.lastgroup, match.span()
        if kind == "string":
            text = text[1:-1]
        elif kind == "name" and not variables:
            start, end = span
            fixed = keyword.iskeyword(text) or code[start - 1 : start] == "."
            text = text if fixed or code[end : end + 1] == "(" else "variable"
        if kind != "comment":
            tokens.append((text, span))
    return tokens


class Phrasing(NamedTuple):
    """One way to cut text into phrases: every run of `length` tokens."""

    tokens: Callable[[str], list[Token]]
    length: int

    def phrases(self, text: str) -> set[int]:
        """As hashes, which differ from one process to the next."""
        return set(_cut(self, text)[1])

    def marked(self, text: str, wanted: set[int]) -> list[tuple[str, bool]]:
        """The text in pieces, each saying whether it lies in the wanted phrases."""
        places, phrases = _cut(self, text)
        cuts = [0]
        for phrase, (start, _), (_, end) in zip(
            phrases, places, places[self.length - 1 :], strict=False
        ):
            if phrase in wanted:
                if len(cuts) > 1 and start <= cuts[-1] + 1:
                    cuts[-1] = end
                else:
                    cuts += start, end
        cuts.append(len(text))
        return [(text[cuts[i] : cuts[i + 1]], bool(i % 2)) for i in range(len(cuts) - 1)]


@functools.lru_cache(maxsize=64)  # a text is compared and then marked; the solution, many times
def _cut(phrasing: Phrasing, text: str) -> tuple[list[tuple[int, int]], list[int]]:
    """The place of each token, and the phrase that starts there."""
    tokens = phrasing.tokens(text)
    texts = [token for token, _ in tokens]
    runs = zip(*(texts[first:] for first in range(phrasing.length)), strict=False)
    return [place for _, place in tokens], list(map(hash, runs))


PROSE = Phrasing(_words, 3)
QUOTATION = Phrasing(_words, 6)
COMMENTS = Phrasing(_comment_words, 3)
QUOTED_COMMENTS = Phrasing(_comment_words, 6)
CODE = Phrasing(_code_tokens, 6)
STRUCTURE = Phrasing(lambda code: _code_tokens(code, variables=False), 8)
"""Code with its variables' names left out."""
