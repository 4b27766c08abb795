"""The schema, and the rules about queries that it does not express: paging, size and cost."""

import functools
import json
from pathlib import Path

import graphql
from graphql import FieldNode, FragmentSpreadNode, GraphQLError

FILE = Path(__file__).parents[2] / "github/node_modules/@octokit/graphql-schema/schema.json"
MOST_NODES = 500_000


class Refusal(GraphQLError):
    def __init__(self, type, message):
        super().__init__(message)
        self.type = type


@functools.cache
def schema():
    # GitHub's `databaseId` is an Int that outgrew 32 bits.
    graphql.GraphQLInt.serialize = graphql.GraphQLInt.coerce_output_value = int
    published = json.loads(FILE.read_text())
    return graphql.build_client_schema(published.get("data", published), assume_valid=True)


@functools.lru_cache(maxsize=256)
def parsed(query):
    document = graphql.parse(query)
    if errors := graphql.validate(schema(), document):
        raise errors[0]
    return document


def cost(document, variables):
    """In points, as GitHub documents it: the fetches needed if every page were full, over a hundred."""
    fragments = {each.name.value: each for each in document.definitions if hasattr(each, "type_condition")}

    def connections(node, parent, times):
        for selection in node.selection_set.selections if node.selection_set else ():
            if isinstance(selection, FieldNode):
                field = getattr(parent, "fields", {}).get(selection.name.value)
                kind = field and graphql.get_named_type(field.type)
                size = _page_size(selection, variables) if kind and kind.name.endswith("Connection") else None
                yield from [(times, times * size)] if size else []
                yield from connections(selection, kind, times * (size or 1))
            else:
                part = fragments[selection.name.value] if isinstance(selection, FragmentSpreadNode) else selection
                kind = schema().type_map[part.type_condition.name.value] if part.type_condition else parent
                yield from connections(part, kind, times)

    operation = graphql.get_operation_ast(document)
    found = list(connections(operation, schema().get_root_type(operation.operation), 1))
    if sum(nodes for _, nodes in found) > MOST_NODES:
        raise Refusal("MAX_NODE_LIMIT_EXCEEDED", f"This query could return over {MOST_NODES:,} nodes.")
    return max(1, int(sum(fetches for fetches, _ in found) / 100 + 0.5))


def _page_size(field, variables):
    given = {each.name.value: graphql.value_from_ast_untyped(each.value, variables) for each in field.arguments or ()}
    size = given.get("first", given.get("last"))
    if not isinstance(size, int):
        raise Refusal("MISSING_PAGINATION_BOUNDARIES", f"`{field.name.value}` needs a `first` or `last` value.")
    if not 1 <= size <= 100:
        raise Refusal("EXCESSIVE_PAGINATION", f"Requesting {size} records of `{field.name.value}` exceeds the limit.")
    return size


def page(items, first=None, last=None, after=None):
    start = max(0, len(items) - last) if last else int(after or 0)
    end = len(items) if last else start + first
    return {"nodes": items[start:end], "pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end)}}


def connection(items):
    return lambda info, first=None, last=None, after=None, **defaults: page(items, first, last, after)
