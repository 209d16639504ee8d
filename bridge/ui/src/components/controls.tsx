// Controls. Their handlers may be async: a failure is shown to the owner, and a control whose handler is
// still running ignores further use.
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../host/connection";
import { Icon, type IconName } from "./Icon";
import { escapeInvisible, Text } from "./Text";
import { attempt, dismissFailures } from "./Toasts";

function useBusy(): [boolean, (action: () => unknown) => Promise<void>] {
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  async function run(action: () => unknown) {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    dismissFailures();
    await attempt(action);
    running.current = false;
    setBusy(false);
  }
  return [busy, run];
}

interface ButtonProps {
  /** Without it the button submits its Form. */
  onClick?: () => unknown;
  kind?: "primary" | "danger" | "plain" | "link";
  icon?: IconName;
  /** For screen readers and the tooltip, where the content does not say enough. */
  label?: string;
  disabled?: boolean;
  children?: ComponentChildren;
}

export function Button({ onClick, kind, icon, label, disabled, children }: ButtonProps) {
  const [busy, run] = useBusy();
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${kind ?? ""} ${children ? "" : "icon-only"}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      disabled={disabled}
      onClick={onClick && (() => run(onClick))}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface ToggleProps {
  label: string;
  on: boolean;
  onChange: (on: boolean) => unknown;
  disabled?: boolean;
}

/** Moves only when `on` does, so it never shows a change that the engine refused. */
export function Switch({ label, on, onChange, disabled }: ToggleProps) {
  const [busy, run] = useBusy();
  return (
    <button
      type="button"
      class="switch"
      role="switch"
      aria-label={label}
      aria-checked={on}
      aria-busy={busy}
      disabled={disabled}
      onClick={() => run(() => onChange(!on))}
    />
  );
}

export function Checkbox({ label, hint, on, onChange, disabled }: ToggleProps & { hint?: string }) {
  const id = useId();
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        aria-label={escapeInvisible(label)}
        aria-describedby={hint && id}
        checked={on}
        disabled={disabled}
        onChange={() => attempt(() => onChange(!on))}
      />
      <Text>{label}</Text>
      {hint && (
        <span id={id} class="hint">
          <Text>{hint}</Text>
        </span>
      )}
    </label>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value;
  /** Pairs of a value and its name. */
  options: readonly (readonly [Value, string])[];
  onChange: (value: Value) => unknown;
}

/** Unlike other controls it takes a new choice while the last one waits, so that a stricter one is never dropped. */
export function Segmented<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  const name = useId();
  const [waiting, setWaiting] = useState<Value | undefined>(undefined);
  async function choose(option: Value) {
    setWaiting(option);
    dismissFailures();
    await attempt(() => onChange(option));
    setWaiting((latest) => (latest === option ? undefined : latest));
  }
  return (
    <div class="segmented" role="radiogroup" aria-label={label}>
      {options.map(([option, title]) => (
        <label key={option} class={option === value ? "chosen" : ""} aria-busy={option === waiting}>
          <input type="radio" name={name} checked={option === (waiting ?? value)} onChange={() => choose(option)} />
          {title}
        </label>
      ))}
    </div>
  );
}

export function Select<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  const [busy, run] = useBusy();
  return (
    <span class="select">
      <select
        aria-label={label}
        aria-busy={busy}
        value={value}
        onChange={({ currentTarget }) => run(() => onChange(currentTarget.value as Value))}
      >
        {options.map(([option, title]) => (
          <option key={option} value={option}>
            {title}
          </option>
        ))}
      </select>
    </span>
  );
}

interface InputProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  placeholder?: string;
  type?: "text" | "search" | "password";
  mono?: boolean;
  required?: boolean;
  /** Takes the focus when it appears. */
  focused?: boolean;
  /** More than one makes it a text area. */
  rows?: number;
}

export function Input({ label, onInput, type = "text", mono, rows, focused, ...rest }: InputProps) {
  const element = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (focused) element.current?.focus();
  }, [focused]);
  // macOS would otherwise curl the quotes and capitalise the paths typed here.
  const shared = {
    ...rest,
    ref: element,
    class: mono ? "input mono" : "input",
    "aria-label": label,
    spellcheck: false,
    autocomplete: "off",
    autocapitalize: "off" as const,
  };
  if (rows) return <textarea {...shared} rows={rows} onInput={(event) => onInput(event.currentTarget.value)} />;
  return <input {...shared} type={type as "text"} onInput={(event) => onInput(event.currentTarget.value)} />;
}

/** Shows a refusal in place, and keeps what was typed. */
export function Form({
  label,
  onSubmit,
  children,
}: {
  label: string;
  onSubmit: () => unknown;
  children: ComponentChildren;
}) {
  const [busy, run] = useBusy();
  const [problem, setProblem] = useState("");
  async function submit() {
    setProblem("");
    try {
      await onSubmit();
    } catch (error) {
      setProblem(messageOf(error));
    }
  }
  return (
    <form
      class="form"
      aria-label={label}
      aria-busy={busy}
      onSubmit={(event) => {
        event.preventDefault();
        void run(submit);
      }}
    >
      {children}
      {problem && (
        <p class="problem" role="alert">
          <Text>{problem}</Text>
        </p>
      )}
    </form>
  );
}

/** The lines of a text area that hold something. */
export function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
