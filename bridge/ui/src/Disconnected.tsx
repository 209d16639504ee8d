// What the page shows when it cannot reach Belay.
import { Button } from "./components/controls";
import { Banner, Empty, Field } from "./components/layout";
import { Code, escapeInvisible } from "./components/Text";
import { tell } from "./components/Toasts";
import { useCell } from "./host/cell";
import { setUnsent, unsent } from "./workbench/unsent";

export function Reconnecting() {
  return (
    <div class="reconnecting">
      <Banner>
        <strong>The connection to Belay was lost. Trying again…</strong> What you type in an editor or a chat is kept.
        Terminals get no keys.
      </Banner>
    </div>
  );
}

/** The page cannot connect again, so it shows the owner what they typed and Belay never received. */
export function Refused({ why }: { why: string }) {
  const typed = [...useCell(unsent)];
  async function copy(text: string) {
    await navigator.clipboard.writeText(text);
    tell("Copied.");
  }
  return (
    <main class="refused">
      <Empty icon="security" title="Open Belay with a new link">
        {why} <span class="mono">belay serve</span> prints a link when it starts, and another when you type{" "}
        <span class="mono">link</span> in its terminal.
      </Empty>
      {typed.length > 0 && (
        <section class="stack" aria-label="Text that was not saved">
          <Banner>Belay did not get this text. Copy it before you close the tab.</Banner>
          {typed.map(([ref, { title, text }]) => (
            <Field key={ref} title={escapeInvisible(title)}>
              <Code label={escapeInvisible(title)}>{text}</Code>
              <div class="actions end">
                <Button onClick={() => setUnsent(ref)}>Discard</Button>
                <Button onClick={() => copy(text)}>Copy</Button>
              </div>
            </Field>
          ))}
        </section>
      )}
    </main>
  );
}
