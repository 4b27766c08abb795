// The board's token. It is kept in local storage, which is private to this port. A cookie would be sent to every port.
const STORED_AS = "token";

/** The daemon fills this in when the page's address has a valid token. */
const granted = document.querySelector<HTMLMetaElement>("meta[name=token]")!.content;
const wasOffered = new URLSearchParams(location.search).has("token");

export const wasRefused = wasOffered && !granted;

/** Reads the token from storage each time, so that logging in on one tab also logs in the others. */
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
