import { confirming } from "../components/Toasts";
import { call } from "../host/connection";
import type { Params } from "../host/methods";
import type { RulesPage } from "../host/types";

/** The rules that are shown: one workspace's folder's, or without workspaceId those for all folders. */
export interface Scope {
  page: RulesPage;
  workspaceId?: string;
}

/** Settles once the engine has decided, which for a loosening includes the system's own dialog. */
export function change(op: string, params: Omit<Params<"rules.change">, "op"> = {}) {
  return confirming(call("rules.change", { op, ...params }));
}
