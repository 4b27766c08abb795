from roost.core import signals as s
from support.scripted_session import Script, made, raised


def told(script):
    return [(alert.kind, alert.body) for alert in script.alerts]


def test_an_alert_is_dropped_when_it_is_no_longer_true():
    a = Script().begin().hear(raised(made("Bash")), s.Activity("waiting")).wait(0.3).hear(s.Activity("busy"))
    assert told(a.end().hear(s.Did("read")).wait(60)) == []


def test_a_shell_that_runs_on_is_told_of_once_after_two_minutes():
    server = s.WorkListed((s.Work("b1", "shell", "dev server"),), scheduled=False)
    a = Script().begin().end("finished", server, has_shells=True).wait(119)
    assert told(a) == []
    a.wait(2).begin().end("finished", server, has_shells=True).wait(600)
    assert told(a) == [("background", "Still running: dev server")]


def test_a_crash_alerts_and_a_stop_or_an_interrupt_does_not():
    assert told(Script().hear(s.Exited(137)).wait(5)) == [("failed", "Exit status 137")]
    assert told(Script().hear(s.Did("stop"), s.Exited(143)).wait(5)) == []
    assert told(Script().begin().end("interrupted").wait(5)) == []


def test_an_agents_text_is_inert_and_says_when_it_is_shortened():
    [(_, body)] = told(Script().begin().end(answer="a\x1b[2J\nb" + "c" * 300).wait(5))
    assert body.startswith("a\\x1b[2J ⏎ bccc")
    assert body.endswith("[shortened: 112 more characters]")


def test_a_server_is_not_told_of_again_when_another_shell_ends_or_it_is_dismissed():
    build, server = s.Work("b1", "shell", "build"), s.Work("b2", "shell", "dev server")
    a = Script().begin().end("finished", s.WorkListed((build, server), False), has_shells=True).wait(200)
    assert len(told(a.hear(s.WorkEnded("b1")).wait(200).hear(s.Did("dismiss")).wait(200))) == 1


def test_a_dialog_that_cannot_be_read_alerts_too():
    a = Script().hear(s.Activity("waiting", waiting_for="dialog"), s.Screen("unrecognised")).wait(60)
    assert [kind for kind, _ in told(a)] == ["needs_input"]


def test_an_alert_that_stays_true_is_not_told_again_after_many_others():
    a = Script().begin().post("held").end("interrupted").wait(200)
    for _ in range(70):
        a.begin().end().wait(1)
    assert [kind for kind, _ in told(a)].count("held") == 1
