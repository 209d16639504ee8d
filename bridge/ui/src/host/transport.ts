// Carries JSON-RPC lines to the host: a script message handler in WKWebView, a WebSocket in a browser.

declare global {
  interface Window {
    webkit?: { messageHandlers?: { belay?: { postMessage(line: string): void } } };
    belayReceive?: (line: string) => void;
  }
}

export interface Listener {
  opened(send: (line: string) => void): void;
  received(line: string): void;
  /** The line is down, and the transport is trying again. */
  lost(): void;
  /** This page will not get in. */
  refused(why: string): void;
}

const handler = window.webkit?.messageHandlers?.belay;

/** Whether the page is inside the Mac app, where each view has a window of its own. */
export const inBar = handler !== undefined;

export function openTransport(listener: Listener) {
  if (handler) {
    window.belayReceive = listener.received;
    listener.opened((line) => handler.postMessage(line));
    return;
  }
  obtainSecret().then(
    (secret) => dial(secret, listener, 0),
    (error: Error) => listener.refused(error.message),
  );
  // A new link pasted into this tab changes only the fragment.
  addEventListener("hashchange", () => fromLink("link") && location.reload());
}

// A link is #link=TOKEN, and may add &view=VIEW.
function fromLink(name: "link" | "view") {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

// sessionStorage belongs to this port and this tab, where a cookie would go to every port.
async function obtainSecret(): Promise<string> {
  const token = fromLink("link");
  let why = "This tab is not signed in.";
  if (token) {
    location.replace(`#${fromLink("view") ?? "workbench"}`);
    const reply = await fetch("/secret", { method: "POST", body: token, referrerPolicy: "same-origin" });
    if (reply.ok) sessionStorage.setItem("secret", await reply.text());
    else why = await reply.text();
  }
  const secret = sessionStorage.getItem("secret");
  if (!secret) throw new Error(why);
  return secret;
}

// Once Belay has gone, another program may get its port, so the page does not try to connect for ever.
const maxFailures = 6;

function dial(secret: string, listener: Listener, failures: number) {
  const socket = new WebSocket(`ws://${location.host}/socket`, ["belay", secret]);
  socket.onopen = () => {
    failures = 0;
    listener.opened((line) => socket.send(`${line}\n`));
  };
  socket.onmessage = (event: MessageEvent<string>) => listener.received(event.data);
  socket.onclose = () => {
    listener.lost();
    if (failures === maxFailures) listener.refused("Belay has stopped.");
    else setTimeout(() => dial(secret, listener, failures + 1), 100 * 2 ** failures);
  };
}
