// Connects xterm.js to a session's terminal. The daemon sets the number of cells, and the font is scaled to fit them.
import { Terminal } from "@xterm/xterm";
import { openSocket } from "../api";
import "./adopted-style";

export type Window = { columns: number; rows: number; shared: boolean };
type Listeners = { onWindow: (window: Window) => void; onEnd: (reason: string) => void };

const FONT = { smallest: 10, usual: 13, largest: 15, onPhones: 12 };
// A long paste goes in pieces, well under the daemon's limit on a frame.
const MAX_FRAME_BYTES = 64 * 1024;
const RESET = "\x1bc";
const THEME = { background: "#141311", foreground: "#e8e4dc", cursor: "#f5b13d", selectionBackground: "#55503f" };

export class Screen {
  private terminal: Terminal;
  private socket?: WebSocket;
  private resizing = new ResizeObserver(() => this.arrange());
  private window?: Window;
  private wantsFit = false;

  constructor(
    private frame: HTMLElement,
    onLeave: () => void,
  ) {
    const terminal = (this.terminal = new Terminal({
      fontFamily: getComputedStyle(frame).fontFamily,
      theme: THEME,
      minimumContrastRatio: 4.5,
      scrollback: 0, // tmux keeps the scrollback
      macOptionClickForcesSelection: true,
      linkHandler: { activate() {} }, // An agent's hyperlink can show one address and lead to another.
    }));
    terminal.open(frame.firstElementChild as HTMLElement);
    terminal.onData((keys) => this.type(keys));
    terminal.attachCustomKeyEventHandler((event) => {
      const leaves = event.key === "F6" || (event.ctrlKey && ["q", "z"].includes(event.key));
      const breaksLine = event.key === "Enter" && event.shiftKey;
      if (!leaves && !breaksLine) return true;
      event.preventDefault();
      if (event.type === "keydown") leaves ? onLeave() : this.type("\n");
      return false;
    });
    this.resizing.observe(frame);
  }

  /** Opens a new socket. The terminal is reused across connections, so it keeps the focus. */
  connect(name: string, { onWindow, onEnd }: Listeners) {
    const { terminal } = this;
    const socket = (this.socket = openSocket(`/board/terminal/${encodeURIComponent(name)}`));
    terminal.write(RESET);
    socket.binaryType = "arraybuffer";
    socket.onclose = ({ reason }) => onEnd(reason);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data !== "string")
        return terminal.write(new Uint8Array(data), () => note(socket, { drawn: data.byteLength }));
      const window: Window = (this.window = JSON.parse(data));
      terminal.resize(window.columns, window.rows + 1);
      this.arrange();
      onWindow(window);
    };
  }

  disconnect() {
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.socket = this.window = undefined;
  }

  speak(isWanted: boolean) {
    this.terminal.options.screenReaderMode = isWanted;
  }

  type(keys: string) {
    const bytes = new TextEncoder().encode(keys);
    for (let at = 0; at < bytes.length && this.socket?.readyState === WebSocket.OPEN; at += MAX_FRAME_BYTES) {
      this.socket.send(bytes.subarray(at, at + MAX_FRAME_BYTES));
    }
  }

  fit(isWanted: boolean) {
    this.wantsFit = isWanted;
    this.arrange();
  }

  close() {
    this.resizing.disconnect();
    this.disconnect();
    this.terminal.dispose();
  }

  private cellAt(fontSize: number) {
    this.terminal.options.fontSize = fontSize;
    const { width, height } = this.frame.querySelector(".xterm-screen")!.getBoundingClientRect();
    return { width: width / this.terminal.cols, height: height / this.terminal.rows };
  }

  private arrange() {
    // The frame's outer size, which scroll bars do not change.
    const { offsetWidth: width, offsetHeight: height } = this.frame;
    if (!this.window || !width) return;
    const { columns, rows, shared } = this.window;
    let cell = this.cellAt(width < 600 ? FONT.onPhones : FONT.usual);
    note(this.socket, {
      fit: this.wantsFit ? [Math.floor(width / cell.width), Math.floor(height / cell.height)] : null,
    });
    for (let size = FONT.largest; (!this.wantsFit || shared) && size >= FONT.smallest; size -= 0.5) {
      cell = this.cellAt(size);
      if (cell.width * columns <= width && cell.height * rows <= height) break;
    }
    // Crop the last row: it is tmux's status line, whose hints apply only in a real terminal.
    const { style } = this.frame.firstElementChild as HTMLElement;
    style.width = `${cell.width * columns}px`;
    style.height = `${cell.height * rows}px`;
    this.frame.scrollTop = this.frame.scrollHeight; // where agents have their prompt
  }
}

function note(socket: WebSocket | undefined, note: object) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(note));
}
