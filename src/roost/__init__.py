"""roost supervises terminal coding agents and always knows whose move it is."""

from roost.client import Client
from roost.errors import RoostError
from roost.version import VERSION

__all__ = ["Client", "RoostError", "__version__"]
__version__ = VERSION
