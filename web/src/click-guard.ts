// Keeps a click from landing on a button that the person has not had time to see.
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { isVisible } from "./hooks";
import { connectionState } from "./live";

// Longer than it takes to notice a change and hold back a click.
const REACTION_TIME = 700;
// In pixels. Buttons are further apart than this, so a smaller shift cannot put one in another's place.
const MIN_MOVE_PIXELS = 6;

const visibleGuards = new Set<ClickGuard>();

/** One button's wait. It is open once the button has been drawn in the same place for long enough. */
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
    // The time counts from when it is drawn, however late that is.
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

/** `subject` is what the button acts on. When that changes, the wait starts again. */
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

/** For after the page has scrolled by itself, which no event tells from the person's own scrolling. */
export const restartMovedGuards = () => visibleGuards.forEach((guard) => guard.restartIfMoved());

/** For when a dialog or a toast goes, since a second click on it would land on whatever it covered. */
export const restartAllGuards = () => visibleGuards.forEach((guard) => guard.restart());

export function start() {
  new MutationObserver(restartMovedGuards).observe(document.body, {
    childList: true,
    subtree: true,
    attributeFilter: ["open"],
  });
  // The person's own scrolling and resizing surprise nobody.
  for (const move of ["scroll", "resize"])
    addEventListener(move, () => visibleGuards.forEach((guard) => guard.recordPosition()), true);
}
