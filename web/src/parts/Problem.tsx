// Refusals, in the daemon's own words.
import { signal } from "@preact/signals";
import type { Refusal } from "../api";
import { capitalised, inert } from "../words";
import { Icon } from "./Icon";

export function Problem({ of }: { of?: Pick<Refusal, "message" | "hint"> }) {
  if (!of) return null;
  const parts = inert(of.hint ?? "").split("`");
  return (
    <div class="problem" role="alert">
      <Icon name="failed" />
      <p>
        <strong>{inert(of.message).replace(/^(the|there|this|it|an?|cannot) /, capitalised)}</strong>
        {parts.map((part, index) => (index % 2 ? <code>{part}</code> : part))}
      </p>
    </div>
  );
}

/** For a refusal whose own place on the page has gone. */
export const toast = signal<Refusal | null>(null);

export function Toast() {
  if (!toast.value) return null;
  return (
    <div class="toast">
      <Problem of={toast.value} />
      <button class="quiet square" aria-label="Dismiss" onClick={() => (toast.value = null)}>
        <Icon name="close" />
      </button>
    </div>
  );
}
