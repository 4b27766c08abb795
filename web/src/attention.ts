// Telling the person that it is their move: the tab's title, a screen reader and notifications.
import { effect, signal, untracked } from "@preact/signals";
import { link, yours } from "./live";
import { notifies } from "./preferences";
import { go, sessionLink } from "./route";
import type { Session } from "./views";
import { standing } from "./words";

/** What a screen reader says next. */
export const announcement = signal("");

export const canNotify = "Notification" in window && isSecureContext;

const occasion = (session: Session) => [session.name, session.status, session.since, ...session.asks].join(" ");

function notify(session: Session): Notification | undefined {
  if (!canNotify || !notifies.value || document.hasFocus()) return;
  try {
    const shown = new Notification(`${session.name} needs you`, { body: standing(session), icon: "/assets/icon.svg" });
    shown.onclick = () => {
      focus();
      go(sessionLink(session.name));
    };
    return shown;
  } catch {
    return; // Phones let only a service worker notify.
  }
}

export function start() {
  effect(() => {
    const waiting = yours.value.length;
    document.title =
      link.value === "lost" ? "(offline) roost" : link.value === "live" && waiting ? `(${waiting}) roost` : "roost";
  });

  let told: Map<string, Notification | undefined> | undefined;
  effect(() => {
    if (link.value !== "live") return;
    const current = new Map(yours.value.map((session) => [occasion(session), session]));
    // What was waiting when the page opened is no news.
    const known = (told ??= new Map([...current.keys()].map((key) => [key, undefined])));
    for (const [key, shown] of known) {
      if (current.has(key)) continue;
      shown?.close();
      known.delete(key);
    }
    const news = [...current].filter(([key]) => !known.has(key));
    for (const [key, session] of news)
      known.set(
        key,
        untracked(() => notify(session)),
      );
    if (news.length) announcement.value = news.map(([, session]) => `${session.name}: ${standing(session)}.`).join(" ");
  });
}
