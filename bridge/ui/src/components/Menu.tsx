import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "./Icon";
import { attempt } from "./Toasts";

export interface MenuItem {
  title: string;
  act: () => unknown;
}

/** A button that drops a list of actions. */
export function Menu({ label, icon = "more", items }: { label: string; icon?: IconName; items: MenuItem[] }) {
  const [anchor, setAnchor] = useState<DOMRect | undefined>(undefined);
  // An open menu keeps its items, so that each still does what the owner read.
  const shown = useRef(items);
  if (!anchor) shown.current = items;
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!anchor) return;
    list.current?.querySelector("button")?.focus();
    const outside = ({ target }: Event) => {
      if (!button.current?.parentElement?.contains(target as Node)) setAnchor(undefined);
    };
    addEventListener("pointerdown", outside, true);
    return () => removeEventListener("pointerdown", outside, true);
  }, [anchor]);

  function fold() {
    setAnchor(undefined);
    button.current?.focus();
  }
  function onArrowKey(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const buttons = [...(list.current?.querySelectorAll("button") ?? [])];
    if (step) buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") fold();
    else return;
    event.preventDefault();
  }
  const side =
    anchor &&
    (anchor.left < innerWidth / 3 ? { left: `${anchor.left}px` } : { right: `${innerWidth - anchor.right}px` });
  return (
    <div class="menu">
      <button
        ref={button}
        type="button"
        class="button plain icon-only"
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={anchor !== undefined}
        onClick={({ currentTarget }) => setAnchor(anchor ? undefined : currentTarget.getBoundingClientRect())}
      >
        <Icon name={icon} />
      </button>
      {anchor && (
        <div
          ref={list}
          role="menu"
          aria-label={label}
          style={{ top: `${anchor.bottom + 2}px`, ...side }}
          onKeyDown={onArrowKey}
        >
          {shown.current.map(({ title, act }) => (
            <button
              key={title}
              type="button"
              role="menuitem"
              onPointerMove={({ currentTarget }) => currentTarget.focus()}
              onClick={() => {
                fold();
                void attempt(act);
              }}
            >
              {title}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
