// Calls to the daemon, each with the token.
import { token } from "./login";
import type { Failure } from "./views";

export class ApiError extends Error {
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
    throw new ApiError("unreachable", "roost did not answer", "Check what was done, then try again.", true);
  }
  if (response.ok) return json as T;
  const { code, message, hint } = (json as Failure).error;
  throw new ApiError(code, message, hint, response.status >= 500);
}

export const post = <T>(path: string, body: object = {}) => call<T>("POST", path, body);

/** By form: the last request that it made, until that has succeeded. */
const unconfirmed = new Map<string, { request: string; key: string }>();

/** Posts with a key. Sending the same form again unchanged has the same key, so a lost reply makes nothing twice. */
export async function postOnce<T>(form: string, path: string, body: object): Promise<T> {
  const [request, earlier] = [JSON.stringify([path, body]), unconfirmed.get(form)];
  const key =
    earlier?.request === request ? earlier.key : `web-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
  unconfirmed.set(form, { request, key });
  const reply = await post<T>(path, { ...body, key });
  forgetKey(form);
  return reply;
}

/** What the form sends next is a new request, even if it reads the same as the last. */
export const forgetKey = (form: string) => void unconfirmed.delete(form);

export const sessionPath = (name: string) => `/v1/sessions/${encodeURIComponent(name)}`;

/** A socket can have no header of ours, so the token goes as a subprotocol. */
export const openSocket = (path: string) =>
  new WebSocket(location.origin.replace("http", "ws") + path, ["roost", `token.${token()}`]);
