import { confirmFirst } from "../components/Dialog";
import { call, messageOf } from "../host/connection";
import type { Params } from "../host/methods";
import type { Panel } from "../host/types";
import { setUnsent, unsent } from "./unsent";

type Closing = "panel.close" | "workspace.close" | "project.close";

/** Closes a panel, workspace or project. If something in it is busy or unsaved, the owner is asked first. */
export async function close(method: Closing, name: string, params: Params<Closing>, panels: Panel[]) {
  const ask = (text: string) =>
    confirmFirst({ title: `Close ${name}?`, text, verb: "Close anyway" }, async () => {
      await call(method, { ...params, force: true });
      for (const { ref } of panels) setUnsent(ref);
    });
  const typedIn = panels.find(({ ref }) => unsent.value.has(ref));
  if (typedIn) return ask(`Belay has not received what you typed in ${typedIn.title}, so that would be lost.`);
  try {
    await call(method, params);
  } catch (refusal) {
    ask(messageOf(refusal).replace(/, so it stays open$/, "."));
  }
}
