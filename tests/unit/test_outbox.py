import pytest

from roost import RoostError
from roost.core import outbox
from roost.core import signals as s
from roost.core.session import has_reached
from roost.core.text import fingerprint
from support.script import COMPOSER, Script


def test_messages_go_in_order_and_one_to_a_turn():
    a = Script().post("one").post("two").deliver("one")
    assert (a.chore, a.messages["one"].delivery) == (None, "submitted")
    assert not has_reached(a.end(answer="first").session, ["idle"])
    a.deliver("two").end(answer="second")
    assert [(m.turn, m.answer) for m in a.messages.values()] == [(1, "first"), (2, "second")]
    assert has_reached(a.session, ["idle"])


def test_a_turn_that_someone_else_began_is_not_the_messages():
    a = Script().post("mine").hear(s.Typed("mine", fingerprint("mine"))).begin("theirs").end()
    assert a.messages["mine"].delivery == "queued"
    assert a.begin("mine").end(answer="for me").messages["mine"].answer == "for me"


def test_an_unconfirmed_message_is_uncertain_and_a_late_confirmation_still_counts():
    a = Script().post("slow").hear(s.Typed("slow", fingerprint("slow"))).wait(11)
    assert (a.messages["slow"].delivery, a.chore) == ("uncertain", None)
    assert a.begin("slow").end().messages["slow"].outcome == "finished"


def test_a_draft_that_holds_a_message_for_two_minutes_is_the_persons_move():
    a = Script().hear(s.Screen("composer", draft="half")).post("held").wait(119)
    assert (a.chore, a.session.outbox.hold.reason, a.move, a.alerts) == (None, "draft", "nobody", [])
    assert (a.wait(2).move, [alert.kind for alert in a.alerts]) == ("you", ["held"])
    assert (a.hear(COMPOSER).chore, a.move) == ("held", "nobody")


@pytest.mark.parametrize(("draft", "chore"), [("my prompt", "clear"), ("my prompt and more", None), ("my", None)])
def test_a_restored_prompt_is_cleared_only_while_nobody_has_touched_it(draft, chore):
    a = Script().post("my prompt").deliver("my prompt").end("interrupted", s.Screen("composer", draft))
    assert a.chore == chore


def test_an_agents_message_does_not_release_what_an_interrupt_holds():
    a = Script().begin().post("held").end("interrupted").post("later", sender="session:b").deliver("later").end()
    assert (a.chore, a.session.outbox.hold.reason) == (None, "interrupted")


def test_a_full_outbox_refuses():
    box = outbox.Outbox(tuple(outbox.Message(str(n), "", 1, "owner", 0) for n in range(999)))
    box = outbox.post(box, outbox.Message("last", "", 1, "owner", 0))
    with pytest.raises(RoostError, match="1,000"):
        outbox.post(box, outbox.Message("over", "", 1, "owner", 0))


def test_the_limit_on_a_message_is_in_bytes():
    assert outbox.checked("é" * 2**19, is_command=False)
    with pytest.raises(RoostError, match="1 MiB"):
        outbox.checked("é" * 2**19 + "x", is_command=False)
    with pytest.raises(RoostError, match="UTF-8"):
        outbox.checked("\ud800", is_command=False)


def test_a_prompt_that_a_person_recalls_later_is_their_draft():
    a = Script().post("my prompt").deliver("my prompt").end("interrupted").wait(5)
    assert a.hear(s.Screen("composer", "my prompt")).chore is None


def test_a_message_from_before_an_interrupt_does_not_release_it():
    a = Script().post("typed").post("held").hear(s.Typed("typed", fingerprint("typed")))
    assert a.hear(change=lambda box: outbox.interrupted(box, a.now)).begin("typed").end().chore is None
