"""After a restore from a backup, the bridge repeats nothing in either direction."""

from support.model_steps import say
from support.store import backup_with, lose_database


def test_what_was_said_and_posted_since_the_backup_is_not_repeated(world, slack, link):
    room = link(a := world.claude())
    backed_up = backup_with(world, room.id)
    room.say(world.play("p", say("Once")))
    room.post("Once")
    lose_database(world, backed_up)
    a.becomes("idle", last_answer="Once")
    room.post("restored from a backup")
    room.say(world.play("q", say("Next")))
    room.post("Next")
    assert (world.heard().count("play:p"), len(room.posts("Once"))) == (1, 1)
