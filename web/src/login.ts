// The board's token. It is kept in local storage, which belongs to one port. A cookie would go to every port.
const STORED_AS = "token";

/** The daemon fills this in when the page's address has a valid token. */
const granted = document.querySelector<HTMLMetaElement>("meta[name=token]")!.content;
const wasOffered = new URLSearchParams(location.search).has("token");

export const wasRefused = wasOffered && !granted;

/** It is read each time, so that logging in on one tab brings back the others. */
export function token(): string {
  try {
    return localStorage.getItem(STORED_AS) ?? granted;
  } catch {
    return granted;
  }
}

export function start() {
  try {
    if (granted) localStorage.setItem(STORED_AS, granted);
  } catch {
    // With storage blocked, a login lasts as long as the page.
  }
  if (wasOffered) history.replaceState(null, "", `/${location.hash}`);
}
