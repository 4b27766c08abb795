// Keeps a click from landing on a button that the person has not had time to see.
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { isVisible } from "./hooks";
import { link } from "./live";

// Longer than it takes to notice a change and hold back a click.
const TIME_TO_NOTICE = 700;
// In pixels. Buttons are further apart than this, so a smaller shift cannot put one in another's place.
const SMALLEST_MOVE = 6;

const shown = new Set<Guard>();

/** One button's wait. It is open once the button has been drawn in the same place for long enough. */
class Guard {
  isOpen = false;
  private place = new DOMRect();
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
    this.notePlace();
    // The time counts from when it is drawn, however late that is.
    this.frame = requestAnimationFrame(() => {
      this.timer = setTimeout(() => this.onChange((this.isOpen = true)), TIME_TO_NOTICE);
    });
  }

  notePlace() {
    this.place = this.measure();
  }

  restartIfMoved() {
    const { x, y } = this.measure();
    if (Math.hypot(x - this.place.x, y - this.place.y) >= SMALLEST_MOVE) this.restart();
  }

  private measure() {
    return this.button.current?.getBoundingClientRect() ?? this.place;
  }
}

/** `subject` is what the button acts on. When that changes, the wait starts again. */
export function useGuard(button: RefObject<HTMLElement | null>, ...subject: unknown[]) {
  const [, redraw] = useState(false);
  const guard = useMemo(() => new Guard(button, redraw), []);
  const isShown = link.value === "live" && isVisible.value;
  useLayoutEffect(() => {
    if (!isShown) return;
    shown.add(guard);
    guard.restart();
    return () => {
      shown.delete(guard);
      guard.close();
    };
  }, [isShown, ...subject]);
  return guard;
}

/** For after the page has scrolled by itself, which no event tells from the person's own scrolling. */
export const noticeMoves = () => shown.forEach((guard) => guard.restartIfMoved());

/** For when a dialog or a toast goes, since a second click on it would land on whatever it covered. */
export const noticeUncovering = () => shown.forEach((guard) => guard.restart());

export function start() {
  new MutationObserver(noticeMoves).observe(document.body, {
    childList: true,
    subtree: true,
    attributeFilter: ["open"],
  });
  // The person's own scrolling and resizing surprise nobody.
  for (const move of ["scroll", "resize"])
    addEventListener(move, () => shown.forEach((guard) => guard.notePlace()), true);
}
