"""Whose move it can be, in the order in which sessions are listed."""

from typing import Literal

Move = Literal["you", "agent", "ci", "reviewer", "nobody"]
