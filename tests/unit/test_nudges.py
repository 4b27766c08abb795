from roost.core import nudges
from support import scripted_session


def Script():
    """With no features, which would withdraw the nudges that are not theirs."""
    return scripted_session.Script(world=scripted_session.new_world([]))


def offer(a, key, text):
    return a.hear(change=lambda box: nudges.offer(box, "id", {key: text}, ("one", "two"), a.now))


def waiting(a):
    return [nudges.merged(message.nudges) or message.id for message in a.session.outbox.waiting]


def test_they_are_merged_by_key_behind_people_and_are_replaced_or_withdrawn():
    a = Script().begin()
    offer(offer(a, "two", "old"), "one", "go on").post("mine")
    assert waiting(offer(a, "two", "new")) == ["mine", "go on\n\nnew"]
    assert waiting(offer(a, "one", None)) == ["mine", "new"]
    assert waiting(offer(a, "two", None)) == ["mine"]


def test_one_that_has_been_typed_is_beyond_recall():
    a = offer(Script(), "one", "first")
    assert not a.has_reached("idle")
    offer(offer(a.take(), "one", None), "one", "second").end()
    assert [m.delivery for m in a.messages.values()] == ["finished", "queued"] and waiting(a) == ["second"]


def test_an_interrupt_holds_even_those_offered_later_until_somebody_prompts():
    a = offer(Script().begin().end("interrupted"), "one", "go on")
    assert (a.next_action, a.move, a.has_reached("idle")) == (None, "you", True)
    a.post("carry on", sender="session:parent").deliver("carry on").end()
    assert a.messages[a.next_action].carries("one")


def test_one_releases_nothing_that_an_interrupt_holds():
    a = Script().begin().post("held").end("interrupted").post("later", sender="session:b").deliver("later").end()
    offer(a, "one", "go on").take().end()
    assert (a.next_action, waiting(a)) == (None, ["held"])
