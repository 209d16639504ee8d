// The pieces that screens are laid out with.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon, type IconName } from "./Icon";
import { Text } from "./Text";

interface GroupProps {
  title?: string;
  /** Beside the title. */
  action?: ComponentChildren;
  /** Under the box. */
  note?: ComponentChildren;
  children: ComponentChildren;
}

/** A titled box of Rows. */
export function Group({ title, action, note, children }: GroupProps) {
  return (
    <section class="group" aria-label={title}>
      {title && (
        <header>
          <h2>{title}</h2>
          {action}
        </header>
      )}
      <div class="box">{children}</div>
      {note && <p class="note">{note}</p>}
    </section>
  );
}

/** A name with an optional second line, and its controls on the right. */
export function Row({
  title,
  hint,
  children,
}: {
  title: ComponentChildren;
  hint?: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class="row">
      <div class="grow">
        <div>{title}</div>
        {hint && <div class="hint">{hint}</div>}
      </div>
      {children}
    </div>
  );
}

/** A control with its name above it. The control carries its own label for screen readers. */
export function Field({
  title,
  hint,
  children,
}: {
  title: string;
  hint?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="field">
      <div class="field-title">{title}</div>
      {children}
      {hint && <div class="hint">{hint}</div>}
    </div>
  );
}

/** A Field that shows one line of text, or nothing if there is none. */
export function Fact({ title, text }: { title: string; text?: string }) {
  if (!text) return null;
  return (
    <Field title={title}>
      <Text>{text}</Text>
    </Field>
  );
}

/** Its content is drawn only while it is open. */
export function Fold({
  title,
  open = false,
  children,
}: {
  title: ComponentChildren;
  open?: boolean;
  children: ComponentChildren;
}) {
  const [unfolded, setUnfolded] = useState(open);
  return (
    <div class="fold">
      <button type="button" class="fold-title" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        <Icon name="forward" />
        {title}
      </button>
      {unfolded && <div class="fold-content">{children}</div>}
    </div>
  );
}

export type Tone = "good" | "caution" | "bad" | "accent";

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Banner({
  tone = "caution",
  action,
  children,
}: {
  tone?: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class={`banner ${tone}`} role="status">
      <Icon name={tone === "good" ? "check" : "warning"} />
      <div class="grow">{children}</div>
      {action}
    </div>
  );
}

/** Fills a view that has nothing to show, and says what to do about it. */
export function Empty({
  icon,
  title,
  action,
  children,
}: {
  icon: IconName;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action && <div class="actions">{action}</div>}
    </div>
  );
}

/** Shown in place of a query's data: nothing while it loads, its error if it failed. */
export function Pending({ error }: { error?: string }) {
  if (!error) return null;
  return (
    <Empty icon="warning" title="This cannot be shown">
      <Text>{error}</Text>
    </Empty>
  );
}

/** The strip at the top of a panel. */
export function Toolbar({ children }: { children: ComponentChildren }) {
  return <div class="toolbar">{children}</div>;
}
