"""Print the JSON schema of all that the page is sent, from which types.js makes its types."""

import json

from pydantic import TypeAdapter
from typing_extensions import TypedDict, is_typeddict

from roost import views
from roost.operations.overview import Update
from roost.operations.timeline import Timeline

shapes = [Update, Timeline, *filter(is_typeddict, vars(views).values())]
everything = TypedDict("Views", {shape.__name__: shape for shape in shapes})
print(json.dumps(TypeAdapter(everything).json_schema()))
