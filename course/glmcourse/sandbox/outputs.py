"""What a cell shows: text and PNG only, up to a limit."""

import base64
import io

MOST_CHARACTERS = 10_000
MOST_ITEMS = 20
MOST_PICTURE_BYTES = 1_000_000


class Outputs(io.TextIOBase):
    """Stands in for stdout and stderr, and collects (kind, content) for the cell that runs."""

    def __init__(self) -> None:
        self._items: list[list[str]] = []
        self._characters = 0

    def write(self, text: str) -> int:
        if kept := text[: max(MOST_CHARACTERS - self._characters, 0)]:
            self._characters += len(kept)
            if not self._items or self._items[-1][0] != "text":
                self._items.append(["text", ""])
            cut = "\n[output cut short]\n" if self._characters >= MOST_CHARACTERS else ""
            self._items[-1][1] += kept + cut
        return len(text)

    def picture(self, png: str | bytes) -> None:
        encoded = base64.b64encode(png).decode() if isinstance(png, bytes) else png
        if len(self._items) < MOST_ITEMS // 2 and len(encoded) <= MOST_PICTURE_BYTES:
            self._items.append(["png", encoded])

    def take(self) -> list[list[str]]:
        items, self._items, self._characters = self._items, [], 0
        return items
