// Keeps a CodeMirror view and the engine's buffer of one file the same. The owner's typing goes to the
// engine at once; an agent's edits are merged into whatever has not been sent yet, so neither is lost.

import { isolateHistory } from "@codemirror/commands";
import { diff } from "@codemirror/merge";
import { Annotation, ChangeSet, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { warn } from "../components/Toasts";
import { Cell } from "../host/cell";
import { call, messageOf } from "../host/connection";
import type { Result } from "../host/methods";
import { setUnsent } from "../workbench/unsent";

export type Snapshot = Result<"editor.get">;

const fromEngine = Annotation.define<boolean>();

// The most bytes that the engine keeps for one file.
const maxBytes = 2 << 20;

// A character takes at most three bytes for each of its UTF-16 units, so short texts need no counting.
const tooLarge = ({ newDoc }: Transaction) =>
  newDoc.length * 3 > maxBytes && new TextEncoder().encode(newDoc.toString()).length > maxBytes;

function changesBetween(before: string, after: string): ChangeSet {
  const changes = diff(before, after, { timeout: 100 }).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: after.slice(fromB, toB),
  }));
  return ChangeSet.of(changes, before.length, "\n");
}

export class SharedBuffer {
  /** What the engine held when it was last asked. The view shows this, plus typing that is on its way. */
  readonly known = new Cell<Snapshot | undefined>(undefined);
  readonly problem = new Cell("");
  private view?: EditorView;
  private queue: Promise<unknown> = Promise.resolve();
  private syncQueued = false;
  private merges = 0;

  constructor(private readonly path: string) {}

  readonly extension: Extension = [
    EditorView.updateListener.of(({ docChanged, transactions }) => {
      if (docChanged && !transactions.some((transaction) => transaction.annotation(fromEngine))) this.sync();
    }),
    // Text that the engine would refuse is refused here, while the owner still has it in the clipboard.
    EditorState.transactionFilter.of((transaction) => {
      const grows = transaction.newDoc.length > transaction.startState.doc.length;
      if (!grows || transaction.annotation(fromEngine) || !tooLarge(transaction)) return transaction;
      warn("That was not inserted: the text would be larger than 2 MiB, the most that the editor holds.");
      return [];
    }),
  ];

  /** The engine's text, which the view must start from. */
  async load(): Promise<string> {
    const snapshot = await call("editor.get", { path: this.path });
    this.known.set(snapshot);
    return snapshot.text;
  }

  attach(view: EditorView) {
    this.view = view;
    this.sync();
  }

  readonly sync = () => {
    if (this.syncQueued) return;
    this.syncQueued = true;
    this.enqueue(async () => {
      this.syncQueued = false;
      await this.syncWithEngine();
    }).then(
      () => this.report(""),
      (error) => this.report(messageOf(error)),
    );
  };

  private report(problem: string) {
    const text = problem ? this.view?.state.doc.toString() : undefined;
    const stranded = text !== undefined && text !== this.known.value?.text;
    setUnsent(this.path, stranded ? { title: this.path.slice(this.path.lastIndexOf("/") + 1), text } : undefined);
    this.problem.set(problem);
  }

  /** Saves the text that the owner sees now. If an agent edits first, nothing is saved. */
  save(overwrite = false): Promise<void> {
    const merged = this.merges;
    return this.enqueue(async () => {
      await this.syncWithEngine();
      if (this.merges !== merged) throw new Error("The text has just changed. Look at it, then save again.");
      await call("editor.save", { path: this.path, expectedRevision: this.known.value?.revision, overwrite });
    }).finally(this.sync);
  }

  revert(): Promise<void> {
    return this.enqueue(async () => {
      await call("editor.revert", { path: this.path });
      // Typing that has not been sent is discarded too.
      const { view, known } = this;
      if (view && known.value) known.value = { ...known.value, text: view.state.doc.toString() };
      await this.pull({ undoable: true });
      this.report("");
    });
  }

  private enqueue(step: () => Promise<void>): Promise<void> {
    const done = this.queue.then(step);
    this.queue = done.catch(() => {});
    return done;
  }

  private async syncWithEngine() {
    for (;;) {
      const before = this.known.value;
      const text = this.view?.state.doc.toString();
      if (!before || text === undefined) return;
      if (text === before.text) return this.pull();
      try {
        await call("editor.set", { path: this.path, text, expectedRevision: before.revision });
      } catch (refusal) {
        await this.pull();
        if (this.known.value?.revision === before.revision) throw refusal;
        continue;
      }
      this.known.value = { ...before, text };
      return this.pull();
    }
  }

  /** Merges the engine's text into the view. Undo skips that unless the owner caused it. */
  private async pull({ undoable = false } = {}) {
    const now = await call("editor.get", { path: this.path });
    const base = this.known.value?.text;
    if (this.view && base !== undefined && now.text !== base) {
      const unsent = changesBetween(base, this.view.state.doc.toString());
      this.merges++;
      this.view.dispatch({
        changes: changesBetween(base, now.text).map(unsent),
        annotations: [fromEngine.of(true), undoable ? isolateHistory.of("full") : Transaction.addToHistory.of(false)],
      });
    }
    this.known.set(now);
  }
}
