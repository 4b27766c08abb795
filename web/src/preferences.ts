// Choices that this browser remembers.
import { effect, signal } from "@preact/signals";

function remembered<T>(key: string, initial: T) {
  const choice = signal(initial);
  try {
    choice.value = JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
    effect(() => localStorage.setItem(key, JSON.stringify(choice.value)));
  } catch {
    // With storage blocked, a choice lasts as long as the page.
  }
  return choice;
}

export const theme = remembered("theme", "system");
export const notifies = remembered("notifies", false);
export const usesShortcuts = remembered("shortcuts", true);
export const fitsTerminal = remembered("fit", false);
export const speaksTerminal = remembered("screen-reader", false);
