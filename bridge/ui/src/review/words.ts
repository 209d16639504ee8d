// How the review words steps, files and sizes.
import { counted } from "../components/Text";
import { capitalised } from "../host/connection";
import type { Step } from "./types";

export function titleOf({ kind, summary }: Step): string {
  if (kind === "between") return "Changed outside any step";
  // The engine says "undo WHAT, which puts back …", and WHAT may be an id.
  if (kind === "undo") return summary.replace(/^undo .*?, which /, "Undo: ").replace(/^undo/, "Undo");
  return summary.replace(/^[a-z]+:? /, capitalised);
}

/** Whether an agent's session made a step. The owner's undo and changes outside any step belong to none. */
export const byAgent = ({ kind, sessionId }: Step) => kind !== "between" && sessionId !== "" && sessionId !== "owner";

/** Names up to two files, and counts more. */
export function named(paths: string[]): string {
  return paths.length > 2 ? counted(paths.length, "file") : paths.join(" and ");
}

/** A size in bytes, as a person would say it. */
export function formatSize(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  if (power === 0) return counted(bytes, "byte");
  return `${(bytes / 1024 ** power).toLocaleString("en", { maximumFractionDigits: 1 })} ${units[power]}`;
}
