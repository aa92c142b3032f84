"""Cut prose and code into short runs of words, which survive small edits around them."""

import keyword
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_WORD = re.compile(r"\$\$.{1,2000}?\$\$|\$[^$\n]+\$|\(attachment:\S*|(?P<word>\w+)", re.S)
_CODE = re.compile(
    r'''(?P<comment>#[^\n]*|""".*?"""|\'\'\'.*?\'\'\')'''
    r"""|(?P<string>"[^"\n]*"|'[^'\n]*')|(?P<name>[^\W\d]\w*)|[\w.]*\d|[^\s\w(),]""",
    re.S,
)


class Token(NamedTuple):
    text: str
    start: int
    end: int


def _words(text: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """Without the formulas, since a right formula has few spellings."""
    for match in _WORD.finditer(text, start, len(text) if end is None else end):
        if match["word"]:
            yield Token(match[0].casefold(), *match.span())


def _comment_words(code: str) -> Iterator[Token]:
    for match in _CODE.finditer(code):
        if match["comment"]:
            yield from _words(code, *match.span())


def _code_tokens(code: str, variables: bool = True) -> Iterator[Token]:
    """Without comments, layout, brackets or commas. It need not be code that runs."""
    for match in _CODE.finditer(code):
        if match["comment"]:
            continue
        text, (start, end) = match[0], match.span()
        if match["string"]:
            text = text[1:-1]
        elif match["name"] and not variables:
            fixed = keyword.iskeyword(text) or code[start - 1 : start] == "."
            text = text if fixed or code[end : end + 1] == "(" else "variable"
        yield Token(text, start, end)


class Phrasing(NamedTuple):
    tokens: Callable[[str], Iterator[Token]]
    length: int

    def phrases(self, text: str) -> set[int]:
        """As hashes, which differ from one process to the next."""
        return set(self._hashes(list(self.tokens(text))))

    def marked(self, text: str, wanted: set[int]) -> list[tuple[str, bool]]:
        """The text in pieces, each saying whether it lies in the wanted phrases."""
        tokens, spans = list(self.tokens(text)), list[list[int]]()
        for index, phrase in enumerate(self._hashes(tokens)):
            if phrase in wanted:
                start, end = tokens[index].start, tokens[index + self.length - 1].end
                if spans and start <= spans[-1][1] + 1:
                    spans[-1][1] = end
                else:
                    spans.append([start, end])
        cuts = [0, *(cut for span in spans for cut in span), len(text)]
        return [(text[cuts[i] : cuts[i + 1]], bool(i % 2)) for i in range(len(cuts) - 1)]

    def _hashes(self, tokens: list[Token]) -> Iterator[int]:
        texts = [token.text for token in tokens]
        return map(hash, zip(*(texts[i:] for i in range(self.length)), strict=False))


PROSE = Phrasing(_words, 3)
QUOTATION = Phrasing(_words, 6)
COMMENTS = Phrasing(_comment_words, 3)
QUOTED_COMMENTS = Phrasing(_comment_words, 6)
CODE = Phrasing(_code_tokens, 6)
STRUCTURE = Phrasing(lambda code: _code_tokens(code, variables=False), 8)
"""Code with its variables' names left out."""
