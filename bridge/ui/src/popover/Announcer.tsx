// In a browser, tells an owner who is looking elsewhere that a request waits. The Mac app does this itself.
import { useEffect, useState } from "preact/hooks";
import { Button } from "../components/controls";
import { escapeInvisible } from "../components/Text";
import { useEngineState } from "../host/query";
import { inBar } from "../host/transport";

const canNotify = !inBar && "Notification" in window;

export function Announcer() {
  const requests = useEngineState()?.requests ?? [];
  const newest = requests.at(-1);
  const [id, summary] = [newest?.id, newest?.summary ?? ""];
  useEffect(() => {
    document.title = requests.length > 0 ? `(${requests.length}) Belay` : "Belay";
  }, [requests.length]);
  useEffect(() => {
    if (!id || !canNotify || Notification.permission !== "granted" || document.hasFocus()) return;
    const notification = new Notification("Belay needs your answer", { body: escapeInvisible(summary), tag: id });
    notification.onclick = () => window.focus();
    return () => notification.close();
  }, [id, summary]);
  return null;
}

export function OfferNotifications() {
  const [permission, setPermission] = useState(canNotify ? Notification.permission : "denied");
  if (permission !== "default") return null;
  return (
    <Button kind="link" onClick={async () => setPermission(await Notification.requestPermission())}>
      Notify me when a request waits
    </Button>
  );
}
