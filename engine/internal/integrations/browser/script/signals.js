// The two worlds share nothing but the DOM, so they talk through events on the window. The page can forge
// these, which lets it do no more than write to its own log and delay a reply.

/** From the hooks: a log entry, as JSON in the event's detail. */
export const LOGGED = "belay:logged";
/** To the hooks: an action begins, so work that starts from now on is caused by it. */
export const ACTING = "belay:acting";
/** To the hooks, which cancel the event if such work is under way or has run since they were last asked. */
export const IDLE = "belay:idle";
/** From the hooks: a script clicks a link that saves a file, whose name is the event's detail. */
export const SAVING = "belay:saving";
/** A field's picker is to open. The field is the event's related target, or else its target. */
export const PICKING = "belay:picking";

/**
 * @param {Element} field
 * @param {Window} view the window that is told
 */
export function signalPicking(field, view) {
  if (field.isConnected && field.ownerDocument === view.document)
    field.dispatchEvent(new Event(PICKING, { composed: true }));
  else view.dispatchEvent(new FocusEvent(PICKING, { relatedTarget: field }));
}
