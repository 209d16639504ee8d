import { useRef } from "preact/hooks";
import type { Params, Result } from "../host/methods";

type Frame = Result<"android.frame">;

export type Gesture = Omit<Params<"android.input">, "id">;

const keys: Record<string, string> = {
  Enter: "enter",
  Backspace: "backspace",
  Delete: "delete",
  Escape: "back",
  ArrowUp: "up",
  ArrowDown: "down",
  ArrowLeft: "left",
  ArrowRight: "right",
};

const longPress = 500;
const tapTolerance = 6; // how far the pointer may drift in a tap

/** The device's screen, which takes taps, drags and typing. Tab still leaves it. */
export function Touchscreen({ frame, send }: { frame: Frame; send: (gesture: Gesture) => void }) {
  const picture = useRef<HTMLImageElement>(null);
  const pressed = useRef<PointerEvent | undefined>(undefined);

  function pointOf({ clientX, clientY }: PointerEvent): [number, number] {
    const box = picture.current?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);
    const along = (part: number, whole = 1) => Math.min(whole - 1, Math.max(0, Math.round(part * whole)));
    return [along((clientX - box.x) / box.width, frame.width), along((clientY - box.y) / box.height, frame.height)];
  }
  function press(event: PointerEvent) {
    if (event.button !== 0) return;
    pressed.current = event;
    picture.current?.setPointerCapture(event.pointerId);
  }
  function lift(up: PointerEvent) {
    const down = pressed.current;
    pressed.current = undefined;
    if (!down) return;
    const [[x, y], [toX, toY]] = [pointOf(down), pointOf(up)];
    const durationMs = Math.min(10_000, Math.round(up.timeStamp - down.timeStamp));
    const moved = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > tapTolerance;
    if (moved) send({ action: "swipe", x, y, toX, toY, durationMs });
    else send({ action: durationMs < longPress ? "tap" : "long_press", x, y });
  }
  function type(event: KeyboardEvent) {
    const key = keys[event.key];
    if (event.metaKey || event.ctrlKey || (!key && event.key.length > 1)) return;
    event.preventDefault();
    send(key ? { action: "key", key } : { action: "type", text: event.key });
  }
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the keyboard, as a terminal does
    <div class="touchscreen" role="application" aria-label="Device screen" tabIndex={0} onKeyDown={type}>
      <img
        ref={picture}
        src={`data:image/png;base64,${frame.png}`}
        alt="The device's screen"
        draggable={false}
        onPointerDown={press}
        onPointerUp={lift}
      />
    </div>
  );
}
