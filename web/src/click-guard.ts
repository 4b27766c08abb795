// Disables a button briefly after it appears or moves, so that a click cannot hit one that the user has not seen.
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { isVisible } from "./hooks";
import { connectionState } from "./live";

// In milliseconds. Longer than a user needs to notice a change and not click.
const REACTION_TIME = 700;
// In pixels. Buttons are further apart than this, so a smaller shift cannot put one in another's place.
const MIN_MOVE_PIXELS = 6;

const visibleGuards = new Set<ClickGuard>();

/** The delay of one button. It opens once the button has stayed in the same place for long enough. */
class ClickGuard {
  isOpen = false;
  private position = new DOMRect();
  private frame = 0;
  private timer = 0;

  constructor(
    private button: RefObject<HTMLElement | null>,
    private onChange: (isOpen: boolean) => void,
  ) {}

  close() {
    cancelAnimationFrame(this.frame);
    clearTimeout(this.timer);
    this.onChange((this.isOpen = false));
  }

  restart() {
    this.close();
    this.recordPosition();
    // The delay starts when the button is drawn, however late that is.
    this.frame = requestAnimationFrame(() => {
      this.timer = setTimeout(() => this.onChange((this.isOpen = true)), REACTION_TIME);
    });
  }

  recordPosition() {
    this.position = this.measure();
  }

  restartIfMoved() {
    const { x, y } = this.measure();
    if (Math.hypot(x - this.position.x, y - this.position.y) >= MIN_MOVE_PIXELS) this.restart();
  }

  private measure() {
    return this.button.current?.getBoundingClientRect() ?? this.position;
  }
}

/** `subject` is what the button acts on. When it changes, the delay restarts. */
export function useClickGuard(button: RefObject<HTMLElement | null>, ...subject: unknown[]) {
  const [, redraw] = useState(false);
  const guard = useMemo(() => new ClickGuard(button, redraw), []);
  const isShown = connectionState.value === "live" && isVisible.value;
  useLayoutEffect(() => {
    if (!isShown) return;
    visibleGuards.add(guard);
    guard.restart();
    return () => {
      visibleGuards.delete(guard);
      guard.close();
    };
  }, [isShown, ...subject]);
  return guard;
}

/** Call this after scrolling by script, because a scroll event does not say whether the user caused it. */
export const restartMovedGuards = () => visibleGuards.forEach((guard) => guard.restartIfMoved());

/** Call this when a dialog or a toast closes, because a double click would hit whatever was under it. */
export const restartAllGuards = () => visibleGuards.forEach((guard) => guard.restart());

export function start() {
  new MutationObserver(restartMovedGuards).observe(document.body, {
    childList: true,
    subtree: true,
    attributeFilter: ["open"],
  });
  // When the user scrolls or resizes, they expect buttons to move, so the delay does not restart.
  for (const move of ["scroll", "resize"])
    addEventListener(move, () => visibleGuards.forEach((guard) => guard.recordPosition()), true);
}
