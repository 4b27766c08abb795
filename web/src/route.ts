// Which page is shown. It is in the address, so Back and bookmarks work.
import { signal } from "@preact/signals";

// A session on another host has a slash in its name, and no name has any other character to escape.
const decoded = (part: string) => part.replace(/%2F/gi, "/");
const read = () => location.hash.replace(/^#\/?/, "").split("/").map(decoded);

export const route = signal(read());
addEventListener("hashchange", () => (route.value = read()));

export const sessionLink = (name: string, tab = "") => `#/sessions/${encodeURIComponent(name)}${tab && `/${tab}`}`;

export function go(link: string) {
  location.hash = link;
}
