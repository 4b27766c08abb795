// Keeps a click from answering an ask that the person has not had time to see.
import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { isVisible } from "../hooks";
import { link } from "../live";
import type { Ask } from "../views";

// Longer than it takes to notice a change and hold back a click.
const TIME_TO_NOTICE = 700;

const checks = new Set<() => void>();

/** For after the page has scrolled by itself, which no event tells from the person's own scrolling. */
export const noticeMoves = () => checks.forEach((check) => check());

/** Whether the card has been shown, unchanged and where it is now, for long enough to have been seen. */
export function useSteady(card: RefObject<HTMLElement | null>, ask: Ask): boolean {
  const [isSteady, setSteady] = useState(false);
  const isShown = link.value === "live" && isVisible.value;

  useLayoutEffect(() => {
    if (!isShown) return;
    const element = card.current!;
    const measure = () => element.getBoundingClientRect().top;
    let [top, frame, timer] = [measure(), 0, 0];

    function close() {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
      setSteady(false);
    }
    function wait() {
      close();
      // The time counts from when it is drawn, however late that is.
      frame = requestAnimationFrame(() => (timer = setTimeout(() => setSteady(true), TIME_TO_NOTICE)));
    }
    function check() {
      if (Math.abs(measure() - top) >= 1) wait();
      follow();
    }
    function follow() {
      top = measure();
    }

    const changes = new MutationObserver(check);
    changes.observe(element.closest("main")!, { childList: true, subtree: true });
    checks.add(check);
    addEventListener("scroll", follow, true);
    addEventListener("resize", follow);
    wait();
    return () => {
      changes.disconnect();
      checks.delete(check);
      removeEventListener("scroll", follow, true);
      removeEventListener("resize", follow);
      close();
    };
  }, [isShown, ask]);

  return isSteady;
}
