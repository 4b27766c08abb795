"""A typed prompt goes again only when it is proved not to have arrived."""

import pytest

from roost.core import delivery, nudges, outbox
from roost.core import signals as s
from roost.core.session import next_action
from roost.core.text import fingerprint
from support.scripted_session import COMPOSER, Script
from support.scripted_team import ScriptedTeam


def typed(a, id="mine", text="mine", **how):
    return a.hear(s.Typed(id, fingerprint(text), attempt="try", **how))


def kind(a):
    return (todo := next_action(a.session)) and todo.kind


def test_it_is_not_uncertain_before_tmux_has_been_asked_however_late_that_is():
    a = typed(Script().post("mine").post("next"))
    assert [kind(a), kind(a.wait(3600)), a.messages["mine"].delivery] == [None, "inquire", "queued"]
    assert (kind(a.hear(s.HandedOver("mine", "nothing"))), a.next_action) == ("type", "mine")
    assert a.deliver("mine").end().messages["mine"].outcome == "finished"


@pytest.mark.parametrize(("extent", "draft"), [("all", ""), ("all", "mine"), ("part", ""), ("part", "mine and yours")])
def test_what_may_have_arrived_is_uncertain(extent, draft):
    a = typed(Script().post("mine")).hear(s.Screen("composer", draft)).wait(2).hear(s.HandedOver("mine", extent))
    assert (a.wait(10).messages["mine"].delivery, a.next_action) == ("uncertain", None)


def test_text_that_was_pasted_and_not_submitted_is_cleared_and_typed_again():
    a = typed(Script().post("mine")).hear(s.Screen("composer", "mine")).wait(2).hear(s.HandedOver("mine", "part"))
    assert [kind(a), kind(a.hear(COMPOSER, s.Did("cleared")))] == ["clear", "type"]


def test_a_link_is_asked_only_once_the_agent_has_had_its_time():
    a = typed(Script().post("mine"), by_link=True)
    assert [kind(a.wait(9)), kind(a.wait(2))] == [None, "inquire"]


def test_a_tmux_that_does_not_answer_leaves_it_uncertain():
    a = typed(Script().post("mine"))
    a.facts.blind_since = a.now
    assert a.hear().wait(11).messages["mine"].delivery == "uncertain"


def test_an_interrupt_since_it_was_typed_holds_it():
    a = typed(Script().post("mine"))
    a.hear(change=lambda box: outbox.interrupted(box, a.now)).hear(s.HandedOver("mine", "nothing"))
    assert (a.next_action, a.session.outbox.hold.reason) == (None, "interrupted")


def test_the_attempts_are_bounded():
    a = Script().post("mine")
    for _ in range(outbox.MAX_ATTEMPTS):
        assert a.next_action == "mine"
        typed(a).wait(2).hear(s.HandedOver("mine", "nothing"))
    assert (a.wait(10).messages["mine"].delivery, a.next_action) == ("uncertain", None)


def preparing(a, *signs, id="mine", text="mine", is_accepted=False):
    return typed(a, id, text).hear(*signs, s.HandedOver(id, "all", is_accepted))


def fate(a):
    message = a.messages["mine"]
    return hold.reason if (hold := outbox.hold_of(message, a.session.outbox)) else message.delivery


@pytest.mark.parametrize("sign", [s.Activity("busy"), s.TurnBegan("turn-1"), s.Screen("output", queued=True)])
def test_a_prompt_that_the_agent_visibly_has_is_waited_for(sign):
    a = preparing(Script().post("mine"), s.Activity("busy") if isinstance(sign, s.TurnBegan) else COMPOSER, sign)
    assert [fate(a.wait(5)), fate(a.wait(600))] == ["queued", "preparing"]
    assert a.hear(COMPOSER).wait(3).begin("mine").end().messages["mine"].outcome == "finished"


def test_that_wait_is_shown_and_bounded():
    a = preparing(Script().post("mine"), s.Activity("busy")).wait(delivery.PREPARED_WITHIN)
    assert [a.state, fate(a), fate(a.wait(11))] == ["working/preparing", "preparing", "uncertain"]


def test_it_ends_soon_after_the_agent_rests_with_nothing_to_show():
    a = preparing(Script().post("mine"), s.Activity("busy")).wait(60)
    assert fate(a.hear(s.Activity("resting")).wait(11)) == "uncertain"


def test_a_prompt_that_is_put_back_was_interrupted_and_is_cleared():
    a = preparing(Script().post("mine"), s.Activity("busy"), s.Screen("composer", busy=True)).wait(5)
    a.hear(s.Activity("resting"), s.Screen("composer", "mine")).wait(3)
    assert (a.messages["mine"].outcome, kind(a)) == ("interrupted", "clear")


def test_a_busy_agent_with_the_text_still_in_its_composer_does_not_have_it():
    a = preparing(Script().post("mine"), s.Activity("busy"), s.Screen("composer", "mine"))
    assert fate(a.wait(11)) == "uncertain"


def test_a_prompt_that_a_link_accepted_gets_time_for_plugins():
    a = preparing(Script().post("mine"), is_accepted=True).wait(delivery.ACCEPTED_SHOWS_WITHIN)
    assert [fate(a), fate(a.wait(11))] == ["preparing", "uncertain"]


def test_a_task_does_not_fail_while_its_worker_prepares():
    crew = ScriptedTeam("w")
    id, worker = crew.send("w"), crew["w"]
    message, text = worker.next_action, worker.nudge
    preparing(worker, s.Activity("busy"), id=message, text=text).wait(600).begin(text).end()
    assert [change.state for change in crew.tasks[id].history] == ["queued", "dispatching", "running", "reported"]


def test_a_nudge_goes_again_as_it_was_and_counts_once():
    crew = ScriptedTeam("w")
    id, worker = crew.send("w"), crew["w"]
    message, text = worker.next_action, worker.nudge
    typed(worker, message, text).wait(60).hear(s.HandedOver(message, "nothing"))
    assert (worker.next_action, nudges.merged(worker.messages[message].nudges)) == (message, text)
    worker.take().end()
    assert [change.state for change in crew.tasks[id].history] == ["queued", "dispatching", "running", "reported"]
