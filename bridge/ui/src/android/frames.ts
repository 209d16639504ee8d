import { useEffect, useRef, useState } from "preact/hooks";
import { call, messageOf } from "../host/connection";
import type { Result } from "../host/methods";

type Frame = Result<"android.frame">;

const busyInterval = 150;
const idleInterval = 1500;

/** Follows a device's screen while the page is visible, more slowly as it stays the same. */
export function useFrames(id: string, active: boolean) {
  const [shown, setShown] = useState<{ frame?: Frame; error?: string }>({});
  const hurry = useRef(() => {});
  useEffect(() => {
    let following = active;
    let frame: Frame | undefined;
    let pause = busyInterval;
    let wake = () => {};
    hurry.current = () => {
      pause = busyInterval;
      wake();
    };
    async function fetch() {
      try {
        const next = await call("android.frame", { id, digest: frame?.digest });
        if (next.png) pause = busyInterval;
        frame = { ...next, png: next.png ?? (next.digest && frame?.png) };
        if (following) setShown({ frame });
      } catch (error) {
        frame = undefined;
        if (following) setShown({ error: messageOf(error) });
      }
    }
    async function follow() {
      while (following) {
        pause = Math.min(idleInterval, pause * 1.5);
        if (!document.hidden) await fetch();
        await new Promise<void>((resolve) => {
          wake = resolve;
          setTimeout(resolve, pause);
        });
      }
    }
    void follow();
    return () => {
      following = false;
    };
  }, [id, active]);
  return { ...shown, hurry: () => hurry.current() };
}
