import type { Signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { canNotify } from "../attention";
import { Dialog, Field } from "../parts/Layout";
import { Problem } from "../parts/Problem";
import { notifies, speaksTerminal, theme, usesShortcuts } from "../preferences";
import { SHORTCUTS } from "../shortcuts";

const BLOCKED = {
  message: "This browser blocks notifications here",
  hint: "They need permission, and HTTPS or localhost.",
};

export function Settings({ onClose }: { onClose: () => void }) {
  const [isBlocked, setBlocked] = useState(false);
  async function askToNotify() {
    const isRefused = notifies.value && !(canNotify && (await Notification.requestPermission()) === "granted");
    if (isRefused) notifies.value = false;
    setBlocked(isRefused);
  }
  return (
    <Dialog title="Settings and keys" onClose={onClose}>
      <div class="stack">
        <Field title="Theme">
          <select value={theme.value} onChange={(event) => (theme.value = event.currentTarget.value)}>
            <option value="system">As the system</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </select>
        </Field>
        <Switch of={notifies} title="Notify me when it is my move" onChange={askToNotify} />
        <Problem of={isBlocked ? BLOCKED : undefined} />
        <Switch of={speaksTerminal} title="Let a screen reader read terminals" />
        <Switch of={usesShortcuts} title="Single-key shortcuts" />
        <dl class="keys">
          {Object.entries(SHORTCUTS).map(([key, [meaning]]) => (
            <div>
              <dt>
                <kbd>{key}</kbd>
              </dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
        <p class="note">
          <a href="/assets/LICENSES.txt">Third-party licences</a>
        </p>
      </div>
    </Dialog>
  );
}

function Switch({ of, title, onChange }: { of: Signal<boolean>; title: string; onChange?: () => void }) {
  function toggle() {
    of.value = !of.value;
    onChange?.();
  }
  return (
    <label class="check">
      <input type="checkbox" checked={of.value} onChange={toggle} /> {title}
    </label>
  );
}
