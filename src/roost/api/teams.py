from fastapi import APIRouter
from pydantic import Field

from roost.api.calls import Body, Call, ConditionBody, Key, Wait
from roost.operations import tasks, teams
from roost.views.teams import Notice, Team, TeamTask

router = APIRouter(tags=["teams"])


class Change(Body):
    key: Key = None


class NewTeam(Change):
    name: str
    coordinator: str
    workers: list[str] = Field([], max_length=1000)
    auto: bool = Field(True, description="Whether news wakes a resting coordinator.")


class Closure(Change):
    force: bool = Field(False, description="Cancel the tasks that are in the way.")


class Joining(Change):
    workers: list[str] = Field(min_length=1, max_length=1000)


class Leaving(Joining, Closure):
    pass


class Sequel(Change, ConditionBody):
    text: str


class NewTask(Sequel):
    worker: str


class TaskChange(Change):
    generation: int | None = Field(None, description="Refuse if the task is in another.")


class Words(TaskChange):
    text: str


class Checkpoint(TaskChange):
    unfinished: list[str] = []


class TaskWait(Wait):
    tasks: list[str] = Field([], max_length=1000)


@router.get("/teams")
async def list_teams(call: Call) -> list[Team]:
    return teams.list_all(call)


@router.post("/teams", status_code=201)
async def create_team(call: Call, body: NewTeam) -> Team:
    return teams.create(call, body.name, body.coordinator, body.workers, body.auto, body.key)


@router.get("/teams/{team}")
async def show_team(call: Call, team: str) -> Team:
    """In every route, the team `@own` is the calling session's, or else the only one."""
    return teams.show(call, team)


@router.post("/teams/{team}/add")
async def add_workers(call: Call, team: str, body: Joining) -> Team:
    return teams.add(call, team, body.workers, body.key)


@router.post("/teams/{team}/remove")
async def remove_workers(call: Call, team: str, body: Leaving) -> Team:
    return teams.remove(call, team, body.workers, body.force, body.key)


@router.post("/teams/{team}/drain")
async def drain_team(call: Call, team: str, body: Change) -> Team:
    """Take no new tasks, and finish those that there are."""
    return teams.turn(call, team, "draining", body.key)


@router.post("/teams/{team}/resume")
async def resume_team(call: Call, team: str, body: Change) -> Team:
    return teams.turn(call, team, "open", body.key)


@router.post("/teams/{team}/close")
async def close_team(call: Call, team: str, body: Closure) -> Team:
    return teams.turn(call, team, "closed", body.key, force=body.force)


@router.get("/teams/{team}/tasks")
async def list_tasks(call: Call, team: str) -> list[TeamTask]:
    return tasks.list_all(call, team)


@router.post("/teams/{team}/inbox")
async def read_inbox(call: Call, team: str) -> list[Notice]:
    return tasks.inbox(call, team)


@router.post("/teams/{team}/wait")
async def wait_for_tasks(call: Call, team: str, body: TaskWait) -> list[TeamTask]:
    return await tasks.wait(call, team, body.tasks, body.timeout)


@router.post("/tasks", status_code=201)
async def send_task(call: Call, body: NewTask) -> TeamTask:
    return await tasks.send(call, body.worker, body.text, body.condition, body.key)


@router.get("/tasks/{id}")
async def show_task(call: Call, id: str) -> TeamTask:
    """In every route, a worker's name stands for its present task, and `@own` for the calling worker's."""
    return tasks.show(call, id)


@router.post("/tasks/{id}/message")
async def follow_up_task(call: Call, id: str, body: Words) -> TeamTask:
    return tasks.message(call, id, body.text, body.generation, body.key)


@router.post("/tasks/{id}/continue", status_code=201)
async def continue_task(call: Call, id: str, body: Sequel) -> TeamTask:
    return await tasks.continue_(call, id, body.text, body.condition, body.key)


@router.post("/tasks/{id}/cancel")
async def cancel_task(call: Call, id: str, body: TaskChange) -> TeamTask:
    return await tasks.cancel(call, id, body.generation, body.key)


@router.post("/tasks/{id}/release")
async def release_task(call: Call, id: str, body: TaskChange) -> TeamTask:
    return await tasks.release(call, id, body.generation, body.key)


@router.post("/tasks/{id}/reply")
async def reply_on_task(call: Call, id: str, body: Words) -> TeamTask:
    return tasks.reply(call, id, body.text, body.generation, body.key)


@router.post("/tasks/{id}/checkpoint")
async def checkpoint_task(call: Call, id: str, body: Checkpoint) -> TeamTask:
    return tasks.checkpoint(call, id, body.unfinished, body.generation, body.key)
