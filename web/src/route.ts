// Which page is shown. It is in the address, so Back and bookmarks work.
import { signal } from "@preact/signals";

const read = () => location.hash.replace(/^#\/?/, "").split("/");

export const route = signal(read());
addEventListener("hashchange", () => (route.value = read()));

export const sessionLink = (name: string, tab = "") => `#/sessions/${name}${tab && `/${tab}`}`;

export function go(link: string) {
  location.hash = link;
}
