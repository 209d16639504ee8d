// Rows that hold still while the owner points at them.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Cell, useCell } from "../host/cell";

// All lists freeze together, since a row that comes or goes in one moves the lists below it.
const frozenList = new Cell<Element | undefined>(undefined);

// A click unfreezes the rows, so that its result shows. They freeze again once the pointer has moved this many pixels.
const step = 8;
let clickedAt: MouseEvent | undefined;

function hold(event: PointerEvent) {
  if (event.pointerType === "touch" || frozenList.value === event.currentTarget) return;
  if (clickedAt && Math.hypot(event.clientX - clickedAt.clientX, event.clientY - clickedAt.clientY) < step) return;
  clickedAt = undefined;
  frozenList.set(event.currentTarget as Element);
}

function unfreeze() {
  if (frozenList.value) frozenList.set(undefined);
}

function clicked(event: MouseEvent) {
  clickedAt = event;
  unfreeze();
}

addEventListener("blur", unfreeze);
// Whoever types, as into a list's filter, wants to see the result.
addEventListener("keydown", unfreeze, true);

interface SteadyRowsProps<Item> {
  rows: readonly Item[];
  keyOf: (row: Item) => string | number;
  /** For a list of the latest few: a row that has dropped out of it still works. Otherwise it is dimmed. */
  latest?: boolean;
  /** Shown when there is no row. */
  none?: ComponentChildren;
  children: (row: Item) => ComponentChildren;
}

/** While the pointer is on a list, its rows keep their places: new ones wait, and those that have gone stay. */
export function SteadyRows<Item>({ rows, keyOf, latest = false, none, children }: SteadyRowsProps<Item>) {
  const held = useCell(frozenList) !== undefined;
  const element = useRef<HTMLDivElement>(null);
  const shown = useRef(rows);
  const current = new Map(rows.map((row) => [keyOf(row), row]));
  shown.current = held ? shown.current.map((row) => current.get(keyOf(row)) ?? row) : rows;
  useLayoutEffect(() => {
    const list = element.current;
    // An element that is removed gets no pointerleave.
    return () => void (frozenList.value === list && unfreeze());
  }, []);
  return (
    <div ref={element} class="rows" onPointerMove={hold} onPointerLeave={unfreeze} onClickCapture={clicked}>
      {shown.current.length === 0 && none}
      {shown.current.map((row) => (
        <fieldset key={keyOf(row)} role="presentation" disabled={!latest && !current.has(keyOf(row))}>
          {children(row)}
        </fieldset>
      ))}
    </div>
  );
}
