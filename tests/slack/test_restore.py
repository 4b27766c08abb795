"""After a restore from a backup, the bridge repeats nothing in either direction."""

from support.plays import say
from support.store import backup_with, lose_database


def test_what_was_said_and_posted_since_the_backup_is_not_repeated(w, slack, link):
    room = link(a := w.claude())
    backed_up = backup_with(w, room.id)
    room.say(w.play("p", say("Once")))
    room.post("Once")
    lose_database(w, backed_up)
    a.becomes("idle", last_answer="Once")
    room.post("restored from a backup")
    room.say(w.play("q", say("Next")))
    room.post("Next")
    assert (w.heard().count("play:p"), len(room.posts("Once"))) == (1, 1)
