// The one guard against a click that lands on something other than what the owner aimed at. A control that has just
// moved, appeared or changed its name under the pointer takes no click, in any list, card, menu or toast.
// Controls do not have to do anything for this. A control that the pointer itself moves onto works at once.

/** How long the owner gets to notice a change, in milliseconds. */
export const noticeTime = 500;

// A pointer that moves no further than this still aims at the same control.
const maxPointerDrift = 24;

// For this long after the wheel has turned, what moves was moved by the owner.
const wheelTime = 250;

const controls = "button, a[href], label, select";

interface Point {
  x: number;
  y: number;
}

/** What a press at a point would reach. */
interface Target {
  control?: Element;
  name?: string;
  panel?: Element;
}

let pointer: Point | undefined;
let target: Target = {};
let guarded: { element: Element; from: Point; timer: number } | undefined;
let wheeled = -Infinity;
let checkQueued = false;
let firstPressed: Element | undefined;
let refusing = false;

function targetOf(element: Element | null): Target {
  const control = element?.closest(controls) ?? undefined;
  return {
    control,
    name: control?.getAttribute("aria-label") ?? control?.textContent,
    panel: element?.closest("[role=tabpanel]") ?? undefined,
  };
}

const targetAt = ({ x, y }: Point) => targetOf(document.elementFromPoint(x, y));

function release() {
  clearTimeout(guarded?.timer);
  guarded?.element.removeAttribute("aria-disabled");
  guarded = undefined;
}

/** Guards what has come under the pointer since the last look. */
function check() {
  if (!pointer) return;
  const before = target;
  target = targetAt(pointer);
  if (performance.now() - wheeled < wheelTime) return;
  const newControl = target.control !== before.control || target.name !== before.name;
  // A press in a panel gives it the keyboard, so one that replaces another is guarded as a whole.
  const newPanel = before.panel !== undefined && target.panel !== before.panel;
  const element = (newPanel && target.panel) || (newControl && target.control);
  if (!element) return;
  release();
  element.setAttribute("aria-disabled", "true");
  guarded = { element, from: pointer, timer: setTimeout(release, noticeTime) };
}

function checkAtNextFrame() {
  if (checkQueued || !pointer) return;
  checkQueued = true;
  requestAnimationFrame(() => {
    checkQueued = false;
    check();
  });
}

function moved({ clientX: x, clientY: y }: MouseEvent) {
  check();
  pointer = { x, y };
  target = targetAt(pointer);
}

function isGuarded({ clientX, clientY, target: pressed }: MouseEvent): boolean {
  if (!guarded) return false;
  const near = Math.hypot(clientX - guarded.from.x, clientY - guarded.from.y) < maxPointerDrift;
  return guarded.element.contains(pressed as Node) || (near && target.control !== undefined);
}

function refuse(event: Event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function pressed(event: MouseEvent) {
  if (event.detail <= 1) firstPressed = target.control;
  // However slow a double click is, its second half belongs to the control of its first.
  refusing = isGuarded(event) || (target.control !== undefined && target.control !== firstPressed);
  if (refusing) refuse(event);
}

function clicked(event: MouseEvent) {
  if (event.detail === 0) return; // made with the keyboard
  check();
  if (refusing || isGuarded(event)) refuse(event);
}

export function guardClicks() {
  const early = { capture: true, passive: true };
  addEventListener("pointermove", moved, early);
  addEventListener("pointerdown", moved, early);
  addEventListener("mousedown", pressed, true);
  addEventListener("click", clicked, true);
  addEventListener("scroll", checkAtNextFrame, early);
  addEventListener("resize", checkAtNextFrame);
  addEventListener(
    "wheel",
    () => {
      wheeled = performance.now();
    },
    early,
  );
  document.documentElement.addEventListener("mouseleave", () => {
    pointer = undefined;
  });
  new MutationObserver(checkAtNextFrame).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["class", "hidden", "open", "style", "aria-label"],
  });
}
