import type { Panel } from "../host/types";

const showsFile = ({ kind }: Panel) => kind === "editor" || kind === "preview";

/** The last folders of a file's path. */
const folders = (path: string, count: number) => path.split("/").slice(0, -1).slice(-count).join("/");

/** What tells a tab from others of its title: as many of its file's folders as that takes, or else a number. */
export function tabSuffix(panel: Panel, all: Panel[]): string | undefined {
  const twins = all.filter(({ title, kind }) => title === panel.title && (kind === panel.kind || showsFile(panel)));
  if (twins.length < 2) return undefined;
  if (!showsFile(panel)) return `${twins.indexOf(panel) + 1}`;
  const others = twins.filter(({ ref }) => ref !== panel.ref);
  let count = 1;
  const clashes = () => others.some(({ ref }) => folders(ref, count) === folders(panel.ref, count));
  while (clashes() && count < panel.ref.split("/").length) count++;
  const parts = [others.length > 0 && folders(panel.ref, count), panel.kind === "preview" && "preview"];
  return parts.filter(Boolean).join(", ") || undefined;
}
