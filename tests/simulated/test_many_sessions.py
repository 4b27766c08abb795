"""Commands about several sessions at once."""

import json


def listed(sim, *words):
    return sorted(session["name"] for session in sim.json("ls", *words))


def test_ls_filters_by_status_and_folder(sim):
    sim.agent("busy", sim.folder("code/my api/src")).is_typed("go")
    sim.agent("calm", sim.folder("code/my api"))
    sim.agent("gone", sim.folder("code/my api-2")).crashes()
    (link := sim.root / "link").symlink_to(sim.folder("code/my api"))

    assert (
        listed(sim, "--status", "working,exited")
        == listed(sim, "--status=working", "--status=exited")
        == ["busy", "gone"]
    )
    assert listed(sim, "--folder", str(link)) == ["busy", "calm"]
    assert listed(sim, "--folder", str(link), "--status", "idle") == ["calm"]
    assert sim.roost("ls", "--status", "needs-input").stderr == "No session matches.\n"
    assert "is not a state" in sim.roost("ls", "--status", "busy", status=2).stderr


def test_stop_and_rm_go_on_past_a_refusal(sim):
    for name in "abc":
        sim.agent(name)
    assert sim.roost("stop", "a", "nobody", "c", status=1).stderr.splitlines() == [
        "a has exited (stopped).",
        "roost: [unknown_session] nobody: there is no session called 'nobody'",
        "`roost ls` lists them.",
        "c has exited (stopped).",
    ]
    results = map(json.loads, sim.roost("rm", "--json", "a", "b", "c", status=1).stdout.splitlines())
    assert [(each["name"], "error" in each) for each in results] == [("a", False), ("b", True), ("c", False)]
    assert listed(sim) == ["b"]
