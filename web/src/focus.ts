// Keeps what the person types going where they meant it to.
import { effect } from "@preact/signals";
import { connectionState } from "./live";

const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio])";

let beforeOutage: Element | null = null;
let wasInField = false;

/** It stays so when the field is taken away, since the rest of the sentence is still coming. */
export const isWriting = () => wasInField;

/** Hiding the page for an outage takes the focus from it. */
export function restore() {
  const isFocusLost = document.activeElement?.matches("body, main");
  if (isFocusLost && beforeOutage instanceof HTMLElement) beforeOutage.focus({ preventScroll: true });
  beforeOutage = null;
}

function noteFocus() {
  const focused = document.activeElement;
  wasInField = !!focused?.matches(TEXT_FIELDS) && !focused.closest("dialog");
}

export function start() {
  effect(() => {
    if (connectionState.value === "lost") beforeOutage = document.activeElement;
  });
  // The page itself puts the focus on `main` when what had it goes.
  addEventListener("focusin", ({ target }) => (target as Element).matches("main") || noteFocus());
  addEventListener(
    "keydown",
    ({ key, target }) => (key === "Escape" || (target as Element).matches(TEXT_FIELDS)) && noteFocus(),
    true,
  );
  addEventListener("click", noteFocus);
  for (const ending of ["submit", "hashchange"]) addEventListener(ending, () => (wasInField = false));
}
