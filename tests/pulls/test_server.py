"""The test GitHub refuses what GitHub refuses, or the tests that use it would prove nothing."""

import httpx
import pytest

from support.github.server import TOKEN


def ask(github, fields):
    query = f'{{ repository(owner: "acme", name: "widgets") {{ {fields} }} }}'
    headers = {"authorization": f"Bearer {TOKEN}"}
    return httpx.post(f"{github.url}/graphql", json={"query": query}, headers=headers, trust_env=False).json()


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("nameWithOwnr", "Cannot query field"),
        ("issues { totalCount }", "needs a `first` or `last`"),
        ("issues(first: 101) { totalCount }", "exceeds the limit"),
        ("issues(first: 100) { nodes { labels(first: 100) { nodes { issues(first: 99) { totalCount } } } } }", "nodes"),
    ],
)
def test_a_bad_query_is_refused(github, fields, said):
    assert said in ask(github, fields)["errors"][0]["message"]


def test_nested_connections_multiply_the_cost(github):
    ask(github, "issues(first: 100) { nodes { labels(first: 50) { nodes { issues(first: 60) { totalCount } } } } }")
    assert github.requests[-1].points == 51


def test_the_points_run_out(github):
    github.repository("acme/widgets")
    github.points = 1
    assert "errors" not in ask(github, "id")
    assert ask(github, "id")["errors"][0]["type"] == "RATE_LIMITED"
