// The pages that replace the board when it is disconnected or logged out.
import { wasRefused } from "../login";
import { Empty, Field, NO_AUTOCORRECT } from "../components/Layout";
import { ErrorMessage } from "../components/ErrorMessage";

export function Offline() {
  return (
    <div class="page" role="alert">
      <h1 class="unseen">Offline</h1>
      <Empty icon="pending" title="The connection to roost is lost">
        <p>Your agents keep running. This page reconnects automatically.</p>
        <p>
          If the daemon has stopped, any command starts it, such as <code>roost web</code>.
        </p>
      </Empty>
    </div>
  );
}

export function LoggedOut() {
  return (
    <div class="page">
      <h1 class="unseen">Logged out</h1>
      <Empty icon="asking" title="Log in to the board">
        <p>
          Run <code>roost web</code> where your agents are and open the address that it prints, or paste the token from
          its end.
        </p>
        <form action="/">
          <Field title="Token">
            <input type="password" name="token" required {...NO_AUTOCORRECT} />
          </Field>
          {wasRefused && <ErrorMessage of={{ message: "That token is wrong, or has been revoked", hint: "" }} />}
          <button class="primary">Log in</button>
        </form>
      </Empty>
    </div>
  );
}
