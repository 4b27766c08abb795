"""What is public, against listings that change only on purpose.

The reference pages are made from the code, so they would follow an accidental change. These files do not.
"""

import pytest

from surface import listings

HOW_TO_UPDATE = (
    "A line that has gone breaks programs that use roost. "
    "If the change is meant, run `PYTHONPATH=tests .venv/bin/python -m surface.listings`."
)


@pytest.mark.parametrize("file", listings.LISTINGS)
def test_the_public_surface_is_as_listed(file):
    pinned, actual = (listings.FOLDER / file).read_text().splitlines(), list(listings.LISTINGS[file]())
    changes = [f"- {line}" for line in pinned if line not in actual]
    changes += [f"+ {line}" for line in actual if line not in pinned]
    assert not changes, "\n".join([HOW_TO_UPDATE, *changes])
