from roost import views
from roost.api.calls import Body, Call, new_router
from roost.operations import input_limits, turn_steps
from roost.operations.turn_steps import PAGE_SIZE, LogVersion, Number, PageSize

router = new_router("steps")


class StepWait(Body):
    after: LogVersion
    timeout: input_limits.Timeout = None


@router.get("/sessions/{name}/steps")
async def list_steps(
    call: Call, name: str, turn: Number = None, before: Number = None, limit: PageSize = PAGE_SIZE
) -> views.StepPage:
    """The latest steps of one turn or of all, oldest first. If there are `more`, pass the first id as `before`."""
    return turn_steps.latest(call, name, turn, before, limit)


@router.get("/sessions/{name}/steps/changes")
async def list_step_changes(call: Call, name: str, after: LogVersion, limit: PageSize = PAGE_SIZE) -> views.StepPage:
    """The steps that have begun or changed since a version. If there are `more`, ask again with the page's."""
    return turn_steps.changes(call, name, after, limit)


@router.post("/sessions/{name}/steps/wait")
async def wait_for_steps(call: Call, name: str, body: StepWait) -> views.StepPage:
    """Like `steps/changes`, but first wait until a step or a turn has changed, or the agent has exited."""
    return await turn_steps.wait(call, name, body.after, body.timeout)
