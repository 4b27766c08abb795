"""The three objects that serve one running launch: its observer, screen watcher and keyboard."""

from collections.abc import Callable

from roost.core.session import Session
from roost.core.step import Step
from roost.daemon.keyboard import Keyboard
from roost.daemon.observer import Observer
from roost.daemon.screen_watcher import CaptureBudget, ScreenWatcher
from roost.daemon.services import Services


class LiveSession:
    """The keyboard calls the screen watcher, both call the observer, and the observer calls the ledger."""

    def __init__(
        self, services: Services, session: Session, budget: CaptureBudget, on_exit: Callable[[Step], None]
    ) -> None:
        self._ledger, self._on_exit = services.ledger, on_exit
        self.observer = Observer(services, session, self._after_step, on_activity=lambda: self.screen.refresh_soon())
        self.screen: ScreenWatcher = ScreenWatcher(services, self.observer, budget)
        self.keyboard = Keyboard(services, self.observer, self.screen)

    def close(self) -> None:
        self.observer.close()
        self.screen.close()
        self.keyboard.close()

    def _after_step(self, result: Step) -> None:
        for event in result.events:
            if event.kind == "message" and event.state == "uncertain" and event.subject:
                self._ledger.attach_screen(event.subject, self.screen.text)
        if result.session.facts.process_exit:
            self._on_exit(result)
            self.close()
            self.observer.spool.clear()
        else:
            self.observer.spool.write_role(result.instructions)
            self.keyboard.start_actions()
