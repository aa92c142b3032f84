"""The array type that every module speaks."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
