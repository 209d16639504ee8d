// One of the engine's terminals, drawn by xterm.js.

import { FitAddon } from "@xterm/addon-fit";
import { type ITerminalOptions, Terminal } from "@xterm/xterm";
import { attempt } from "../components/Toasts";
import { Cell } from "../host/cell";
import { call, messageOf } from "../host/connection";
import type { Result } from "../host/methods";

const esc = "\x1b";

// xterm.js yields between writes but not within one, so small ones keep the page responsive.
const writeSize = 8 << 10;

const minFontSize = 9;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export class Screen {
  readonly condition = new Cell<{ exited?: boolean; error?: string }>({});
  private readonly fit = new FitAddon();
  private readonly terminal = new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
    lineHeight: 1.15,
    minimumContrastRatio: 3,
    // A link that a program prints leads nowhere.
    linkHandler: { activate() {} },
  });
  private cursor = 0;
  private fontSize = 13;
  private wanted = false;
  private polling = false;
  private owned = false;
  private lastKey = "";
  private typing = Promise.resolve();

  constructor(private readonly terminalId: string) {}

  /** Returns the function that ends the screen. */
  mount(element: HTMLElement): () => void {
    const { terminal } = this;
    terminal.loadAddon(this.fit);
    terminal.open(element);
    terminal.onKey(({ key }) => {
      this.lastKey = key;
    });
    terminal.onData((data) => this.typed(data));
    terminal.attachCustomKeyEventHandler((event) => this.forTerminal(event));
    const observer = new ResizeObserver(() => this.offerSize());
    observer.observe(element);
    return () => {
      this.wanted = false;
      observer.disconnect();
      terminal.dispose();
    };
  }

  configure(options: ITerminalOptions) {
    this.terminal.options = options;
    this.fontSize = options.fontSize ?? this.fontSize;
    this.offerSize();
  }

  setOwned(owned: boolean) {
    this.owned = owned;
    this.offerSize();
  }

  focus() {
    this.terminal.focus();
  }

  /** Draws output until the returned function is called. */
  follow(): () => void {
    this.wanted = true;
    if (!this.polling) void this.poll();
    return () => {
      this.wanted = false;
    };
  }

  // The next call waits until the last output is drawn; the engine drops output that comes too fast.
  private async poll() {
    this.polling = true;
    while (this.wanted && !this.condition.value.exited) {
      try {
        const stream = await call("terminal.watch", { terminalId: this.terminalId, cursor: this.cursor });
        if (!this.wanted) break;
        await this.draw(stream);
        if (stream.exited || this.condition.value.error) this.condition.set({ exited: stream.exited });
      } catch (error) {
        this.condition.set({ error: messageOf(error) });
        await pause(1000);
      }
    }
    this.polling = false;
  }

  private async draw({ data = "", cursor, skipped, cols, rows }: Result<"terminal.watch">) {
    const { terminal } = this;
    this.cursor = cursor;
    if (!this.owned && (cols !== terminal.cols || rows !== terminal.rows)) {
      terminal.resize(cols, rows);
      this.offerSize();
    }
    if (skipped) terminal.reset();
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    const began = performance.now();
    for (let at = 0; at < bytes.length; at += writeSize) terminal.write(bytes.subarray(at, at + writeSize));
    await new Promise<void>((resolve) => terminal.write("", resolve));
    if (!this.owned && bytes.length > 0) this.revealCursor();
    // Pausing as long as the drawing took leaves half of the time to everything else.
    if (bytes.length > writeSize) await pause(performance.now() - began);
  }

  // The size is the owner's only while the terminal is: watching must not change an agent's screen, so
  // then the font shrinks to fit.
  private offerSize() {
    const { terminal } = this;
    if (!terminal.element?.offsetParent) return;
    terminal.options.fontSize = this.fontSize;
    const size = this.fit.proposeDimensions();
    if (!size?.cols || !size.rows) return;
    if (!this.owned) {
      const fitting = Math.floor((2 * this.fontSize * size.cols) / terminal.cols) / 2;
      terminal.options.fontSize = Math.min(this.fontSize, Math.max(minFontSize, fitting));
      this.revealCursor();
    } else if (!this.condition.value.exited) {
      terminal.resize(size.cols, size.rows);
      this.send(() => call("terminal.resize", { terminalId: this.terminalId, ...size }));
    }
  }

  private revealCursor() {
    const { element, buffer, rows } = this.terminal;
    const frame = element?.parentElement;
    if (!frame || buffer.active.viewportY !== buffer.active.baseY) return; // the owner is reading further up
    frame.scrollTop = (element.offsetHeight * (buffer.active.cursorY + 1)) / rows - frame.clientHeight;
  }

  // xterm.js answers a program's queries, and reports focus, through the same event as typing. Passing
  // those on would take the terminal from its agent. All of them start with ESC, and no key made them.
  private typed(data: string) {
    const sequence = data.startsWith(esc) ? data.slice(1) : undefined;
    const byKeyboard = sequence === undefined || data === this.lastKey || sequence.startsWith("[200~");
    const byMouse = this.owned && /^(\[<|[[O][AB])/.test(sequence ?? "");
    this.lastKey = "";
    if ((byKeyboard || byMouse) && !this.condition.value.exited)
      this.send(() => call("terminal.type", { terminalId: this.terminalId, data }));
  }

  // The engine serves calls side by side, so each waits for the one before it.
  private send(next: () => Promise<unknown>) {
    this.typing = this.typing.then(() => attempt(next));
  }

  private forTerminal(event: KeyboardEvent): boolean {
    // Someone who tabs through the page passes a terminal that is not theirs; Control-Shift-M leaves any.
    if (event.key === "Tab" && !this.owned) return false;
    if (!event.ctrlKey || !event.shiftKey || !["KeyC", "KeyM"].includes(event.code)) return true;
    event.preventDefault();
    if (event.code === "KeyC") document.execCommand("copy");
    else this.terminal.element?.closest(".panel")?.querySelector("button")?.focus();
    return false;
  }
}
