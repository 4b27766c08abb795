import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./App";
import * as attention from "./attention";
import * as focus from "./focus";
import * as guard from "./guard";
import * as live from "./live";
import * as login from "./login";
import { theme } from "./preferences";
import * as shortcuts from "./shortcuts";

effect(() => void (document.documentElement.dataset.theme = theme.value));
login.start();
live.start();
attention.start();
focus.start();
guard.start();
shortcuts.start();
render(<App />, document.body.appendChild(document.createElement("div")));
