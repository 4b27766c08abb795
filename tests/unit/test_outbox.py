import pytest

from roost import RoostError
from roost.core import outbox
from roost.core import signals as s
from roost.core.text import fingerprint
from support.scripted_session import COMPOSER, Script
from support.scripted_team import ScriptedTeam


def test_messages_go_in_order_and_one_to_a_turn():
    a = Script().post("one").post("two").deliver("one")
    assert (a.next_action, a.messages["one"].delivery) == (None, "submitted")
    assert not a.end(answer="first").has_reached("idle")
    a.deliver("two").end(answer="second")
    assert [(m.turn, m.answer) for m in a.messages.values()] == [(1, "first"), (2, "second")]
    assert a.has_reached("idle")


def test_a_turn_that_someone_else_began_is_not_the_messages():
    a = Script().post("mine").hear(s.Typed("mine", fingerprint("mine"))).begin("theirs").end()
    assert a.messages["mine"].delivery == "queued"
    assert a.begin("mine").end(answer="for me").messages["mine"].answer == "for me"


def test_an_unconfirmed_message_is_uncertain_and_a_late_confirmation_still_counts():
    a = Script().post("slow").hear(s.Typed("slow", fingerprint("slow"))).wait(11)
    assert (a.messages["slow"].delivery, a.next_action) == ("uncertain", None)
    assert a.begin("slow").end().messages["slow"].outcome == "finished"


def test_a_draft_that_holds_a_message_for_two_minutes_is_the_persons_move():
    a = Script().hear(s.Screen("composer", draft="half")).post("held").wait(119)
    assert (a.next_action, a.session.outbox.hold.reason, a.move, a.alerts) == (None, "draft", "nobody", [])
    assert (a.wait(2).move, [alert.kind for alert in a.alerts]) == ("you", ["held"])
    assert (a.hear(COMPOSER).next_action, a.move) == ("held", "nobody")


@pytest.mark.parametrize(("draft", "next_action"), [("my prompt", "clear"), ("my prompt and more", None), ("my", None)])
def test_a_restored_prompt_is_cleared_only_while_nobody_has_touched_it(draft, next_action):
    a = Script().post("my prompt").deliver("my prompt").end("interrupted", s.Screen("composer", draft))
    assert a.next_action == next_action


def test_an_agents_message_does_not_release_what_an_interrupt_holds():
    a = Script().begin().post("held").end("interrupted").post("later", sender="session:b").deliver("later").end()
    assert (a.next_action, a.session.outbox.hold.reason) == (None, "interrupted")


def test_a_full_outbox_refuses():
    box = outbox.Outbox(tuple(outbox.Message(str(n), "", 1, "owner", 0) for n in range(999)))
    box = outbox.post(box, outbox.Message("last", "", 1, "owner", 0))
    with pytest.raises(RoostError, match="1,000"):
        outbox.post(box, outbox.Message("over", "", 1, "owner", 0))


def test_the_limit_on_a_message_is_in_bytes():
    assert outbox.validate_text("é" * 2**19, is_command=False)
    with pytest.raises(RoostError, match="1 MiB"):
        outbox.validate_text("é" * 2**19 + "x", is_command=False)
    with pytest.raises(RoostError, match="UTF-8"):
        outbox.validate_text("\ud800", is_command=False)


def test_a_prompt_that_a_person_recalls_later_is_their_draft():
    a = Script().post("my prompt").deliver("my prompt").end("interrupted").wait(5)
    assert a.hear(s.Screen("composer", "my prompt")).next_action is None


def test_a_message_from_before_an_interrupt_does_not_release_it():
    a = Script().post("typed").post("held").hear(s.Typed("typed", fingerprint("typed")))
    assert a.hear(change=lambda box: outbox.interrupted(box, a.now)).begin("typed").end().next_action is None


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_correction_does_not_release_what_an_interrupt_holds(is_typed):
    a = Script().begin().post("old").post("older").end("interrupted")
    (a.typed("new") if is_typed else a.post("new").deliver("new")).wait(200)
    assert a.move == "agent"
    assert (a.end().next_action, a.move, a.has_reached("idle")) == (None, "you", True)
    assert "settled" in [alert.kind for alert in a.wait(5).alerts]
    a.hear(change=lambda box: outbox.resume(box, ["older"])).deliver("older").end()
    assert (a.next_action, [message.id for message in a.session.outbox.held]) == (None, ["old"])


def test_a_refusal_that_says_how_to_go_on_holds_the_queue_only_until_it_is_said():
    a = Script().begin().post("queued").refuse_with_words()
    assert a.post("otherwise").deliver("otherwise").end().next_action == "queued"


@pytest.mark.parametrize("error", ["rate_limit", "billing", "auth", "server"])
def test_a_failing_api_holds_what_was_queued_and_nothing_later(error):
    a = Script().post("one").post("two").deliver("one").end("failed", error=error)
    assert (a.next_action, a.session.outbox.hold.reason, a.has_reached("idle")) == (None, "failed", True)
    assert [alert.kind for alert in a.wait(5).alerts] == ["failed"]
    assert a.post("probe").deliver("probe").end().next_action is None
    assert a.hear(change=outbox.resume).wait(5).next_action == "two"


@pytest.mark.parametrize("error", ["blocked", "error"])
def test_a_failure_that_is_one_prompts_own_holds_nothing(error):
    assert Script().post("one").post("two").deliver("one").end("failed", error=error).next_action == "two"


@pytest.mark.parametrize("status", [137, None, 0])
def test_an_exit_keeps_the_queue_held_through_a_resume(status):
    a = Script().begin().post("queued").hear(s.Exited(status))
    assert (a.messages["queued"].delivery, a.session.outbox.hold.reason, a.move) == ("queued", "exited", "you")
    assert (a.relaunch().next_action, a.move) == (None, "you")
    assert a.hear(change=outbox.resume).next_action == "queued"


def test_a_queue_can_be_released_before_the_resume():
    a = Script().begin().post("queued").hear(s.Exited(137)).hear(change=outbox.resume).wait(5)
    assert a.relaunch().next_action == "queued"


def test_a_stop_cancels_the_queue():
    a = Script().begin().post("queued").hear(s.Did("stop")).hear(s.Exited(143))
    assert (a.messages["queued"].delivery, a.messages["queued"].outcome, a.move) == ("cancelled", "exited", "nobody")


def test_a_reboot_is_the_persons_move_only_if_it_cut_work_off():
    shell = s.WorkListed((s.Work("build", "shell"),), scheduled=False)
    resting, building = (
        Script().begin().end().hear(s.Did("read")),
        Script().begin().end("finished", shell, has_shells=True),
    )
    sessions = [resting, building.hear(s.Did("read")), working := Script().begin()]
    assert [a.hear(s.Exited(None)).wait(5).move for a in sessions] == ["nobody", "you", "you"]
    assert [alert.headline for alert in working.alerts] == ["was cut off"]
    assert working.hear(s.Did("stop")).move == "nobody"


def test_a_refusal_that_says_how_to_go_on_holds_the_queue_only_if_its_words_never_come():
    a = Script().begin().post("queued").refuse_with_words()
    assert (a.next_action, a.session.outbox.held) == (None, [])
    assert (a.wait(10).next_action, a.session.outbox.hold.reason) == (None, "interrupted")


def test_releasing_one_message_lets_automation_go_on():
    crew = ScriptedTeam("w")
    worker = crew["w"].begin().post("one").post("two")
    crew.send("w")
    worker.end("interrupted").hear(change=lambda box: outbox.resume(box, ["one"])).deliver("one").end()
    assert worker.messages[worker.next_action].nudges


def uncertain():
    return Script().post("slow").hear(s.Typed("slow", fingerprint("slow"))).wait(11)


def test_an_uncertain_message_is_the_persons_move_until_it_is_retried_or_given_up():
    assert [alert.headline for alert in uncertain().wait(60).alerts] == ["may not have had a prompt"]
    assert uncertain().post("next").deliver("next").end().hear(s.Did("read")).move == "you"
    assert uncertain().hear(change=lambda box: outbox.cancel(box, ["slow"], 0)).wait(5).move == "nobody"
    assert uncertain().post("copy", retry_of="slow").session.outbox.uncertain == ()


def test_a_copy_does_not_go_once_its_original_has_arrived():
    a = uncertain().hear(s.Screen("composer", "slow")).post("copy", retry_of="slow").begin("slow")
    assert (a.end("finished", COMPOSER).next_action, a.messages["copy"].delivery) == (None, "cancelled")
