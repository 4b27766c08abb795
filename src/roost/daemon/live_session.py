"""The three parts of the daemon that attend to one running launch."""

from collections.abc import Callable

from roost.core.session import Session
from roost.core.step import Step
from roost.daemon.keyboard import Keyboard
from roost.daemon.observer import Observer
from roost.daemon.screen_watcher import Eyes, Rota
from roost.daemon.services import Services


class Live:
    """The keyboard calls the screen watcher, both call the observer, and the observer calls the ledger."""

    def __init__(self, services: Services, session: Session, rota: Rota, on_exit: Callable[[Step], None]) -> None:
        self._ledger, self._on_exit = services.ledger, on_exit
        self.observer = Observer(services, session, self._after_step, on_news=lambda: self.eyes.on_news())
        self.eyes: Eyes = Eyes(services, self.observer, rota)
        self.keyboard = Keyboard(services, self.observer, self.eyes)

    def close(self) -> None:
        self.observer.close()
        self.eyes.close()
        self.keyboard.close()

    def _after_step(self, taken: Step) -> None:
        for event in taken.events:
            if event.kind == "message" and event.state == "uncertain" and event.subject:
                self._ledger.attach_screen(event.subject, self.eyes.text)
        if taken.session.facts.exit:
            self._on_exit(taken)
            self.close()
            self.observer.spool.clear()
        else:
            self.observer.spool.write_role(taken.instructions)
            self.keyboard.do_chores()
