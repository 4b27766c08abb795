"""Reads a commit's checks from the Actions API, for a token that may not read check runs.

Fine-grained tokens cannot be given that permission. They can read workflow runs, and each job has the same number as
its check run.
"""

from collections.abc import AsyncIterator

from roost.core.signals import Json
from roost.features.pulls.github import parsing
from roost.features.pulls.github.transport import Transport
from roost.features.pulls.pull_request import CiCheck

PAGE_SIZE = 100
MAX_PAGES = 10
MAX_CACHED_RUNS = 1000


class Actions:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._finished: dict[tuple[int, str], list[CiCheck]] = {}  # cached jobs, by run id and update time

    async def checks(self, repository: str, commit: str, has_failure: bool) -> list[CiCheck]:
        """Return the commit's checks.

        Listing jobs costs one request for each run, so an unfinished run counts as a single check until something
        fails.
        """
        path = f"/repos/{repository}/actions/runs"
        runs = [run async for run in self._all(path, "workflow_runs", head_sha=commit)]
        latest = {(run["workflow_id"], run["event"]): run for run in sorted(runs, key=lambda run: run["id"])}
        checks = []
        for run in latest.values():
            is_finished = run["status"] == "completed"
            jobs = await self._jobs(f"{path}/{run['id']}/jobs", run) if is_finished or has_failure else []
            checks += jobs if is_finished and jobs else [*jobs, parsing.workflow_run(run)]
        return checks

    async def _jobs(self, path: str, run: Json) -> list[CiCheck]:
        key = (run["id"], run["updated_at"])
        if (jobs := self._finished.get(key)) is None:
            jobs = [parsing.job(job, run) async for job in self._all(path, "jobs")]
            if run["status"] == "completed":
                self._finished = dict([*self._finished.items(), (key, jobs)][-MAX_CACHED_RUNS:])
        return jobs

    async def _all(self, path: str, key: str, **query: str) -> AsyncIterator[Json]:
        for page in range(1, MAX_PAGES + 1):
            items = (await self._transport.get(path, query | {"per_page": str(PAGE_SIZE), "page": str(page)}))[key]
            for item in items:
                yield item
            if len(items) < PAGE_SIZE:
                return
