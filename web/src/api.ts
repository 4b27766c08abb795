// Calls to the daemon, each with the token.
import { token } from "./login";
import type { Failure } from "./views";

export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string,
    /** Whether it tells only of the connection or the daemon, and nothing of what was asked for. */
    readonly isOutage: boolean,
  ) {
    super(message);
  }
}

export async function call<T>(method: string, path: string, body?: object): Promise<T> {
  let response: Response, json: unknown;
  try {
    const headers = { "roost-token": token(), ...(body && { "content-type": "application/json" }) };
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    json = await response.json();
  } catch {
    throw new Refusal("unreachable", "roost did not answer", "Check what was done, then try again.", true);
  }
  if (response.ok) return json as T;
  const { code, message, hint } = (json as Failure).error;
  throw new Refusal(code, message, hint, response.status >= 500);
}

export const post = <T>(path: string, body: object = {}) => call<T>("POST", path, body);

export const sessionPath = (name: string) => `/v1/sessions/${encodeURIComponent(name)}`;

/** A socket can have no header of ours, so the token goes as a subprotocol. */
export const openSocket = (path: string) =>
  new WebSocket(location.origin.replace("http", "ws") + path, ["roost", `token.${token()}`]);
