import { useMemo, useState } from "preact/hooks";
import { Button } from "./controls";
import { counted, markInvisible } from "./Text";

const linesAtOnce = 1500;

interface Line {
  kind: "file" | "meta" | "hunk" | "added" | "removed" | "same";
  text: string;
  /** Its place in the new file, or for a removed line in the old one. */
  number?: number;
}

function kindInHunk(text: string): Line["kind"] {
  if (text.startsWith("+")) return "added";
  if (text.startsWith("-")) return "removed";
  return "same";
}

// A hunk's own counts say where it ends, so that an added line "++ x" cannot be mistaken for a file's header.
function parse(patch: string): Line[] {
  let before = 0;
  let after = 0;
  const next = { old: 1, new: 1 };
  return patch
    .replace(/\n$/, "")
    .split("\n")
    .map((text): Line => {
      const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
      if (hunk) {
        next.old = Number(hunk[1]);
        before = Number(hunk[2] ?? 1);
        next.new = Number(hunk[3]);
        after = Number(hunk[4] ?? 1);
      }
      if (text.startsWith("@@")) return { kind: "hunk", text };
      if (text.startsWith("diff ")) return { kind: "file", text };
      const inHunk = before > 0 || after > 0;
      const isHeader = !inHunk && /^(--- |\+\+\+ |index )/.test(text);
      if (isHeader || text.startsWith("\\")) return { kind: "meta", text };
      const kind = kindInHunk(text);
      const place = kind === "removed" ? next.old : next.new;
      const number = inHunk ? place : undefined;
      if (kind !== "added") {
        before--;
        next.old++;
      }
      if (kind !== "removed") {
        after--;
        next.new++;
      }
      return { kind, text, number };
    });
}

// A file's headers become its name where they say no more than that.
function withFileNames(lines: Line[]): Line[] {
  const shown: Line[] = [];
  let fromGit = false;
  for (const line of lines) {
    if (line.kind === "file" || line.kind === "hunk") fromGit = line.kind === "file";
    if (fromGit && line.kind === "meta" && !line.text.startsWith("\\")) continue;
    const last = shown.at(-1);
    const name = line.kind === "meta" && line.text.startsWith("+++ b/") ? line.text.slice("+++ b/".length) : undefined;
    if (name !== undefined && last?.kind === "meta" && last.text === `--- a/${name}`) {
      shown.splice(-1, 1, { kind: "file", text: name });
    } else if (line.kind === "file") {
      shown.push({ kind: "file", text: /^diff --git a\/(.{1,4096}) b\/\1$/.exec(line.text)?.[1] ?? line.text });
    } else shown.push(line);
  }
  return shown;
}

// With line numbers, a file's headers say nothing, and a hunk's says only that lines are left out.
function withoutHeaders(lines: Line[]): Line[] {
  const first = lines.findIndex(({ kind }) => kind === "hunk");
  const before = lines.slice(0, first).filter(({ text }) => text.startsWith("\\"));
  const after = lines.slice(first + 1).map((line) => (line.kind === "hunk" ? { ...line, text: "⋯" } : line));
  return [...before, ...after];
}

/**
 * A unified diff, or a commit with one. Long lines wrap, so that nothing hides off to the right. With oneFile it
 * has line numbers and no headers, for a place that names the file itself.
 */
export function Diff({ patch, oneFile = false }: { patch: string; oneFile?: boolean }) {
  const lines = useMemo(() => (oneFile ? withoutHeaders : withFileNames)(parse(patch)), [patch, oneFile]);
  const [limit, setLimit] = useState(linesAtOnce);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what can be focused
    <section class={oneFile ? "diff numbered" : "diff"} aria-label="Changes" tabIndex={0}>
      {lines.slice(0, limit).map(({ kind, text, number }, at) => (
        <div key={at} class={kind} data-line={number}>
          {markInvisible(text.replace(/\r$/, ""), "\t")}
          {text.endsWith("\r") && (
            <span class="line-end" title="The line ends with U+000D">
              CR
            </span>
          )}
        </div>
      ))}
      {lines.length > limit && (
        <Button kind="link" onClick={() => setLimit(limit + linesAtOnce)}>
          Show more ({counted(lines.length - limit, "line")} left)
        </Button>
      )}
    </section>
  );
}

/** How many lines a patch adds and removes. */
export function DiffSize({ patch }: { patch: string }) {
  const lines = useMemo(() => parse(patch), [patch]);
  const count = (kind: Line["kind"]) => lines.filter((line) => line.kind === kind).length;
  return (
    <span class="diff-size">
      <span class="added">+{count("added")}</span> <span class="removed">−{count("removed")}</span>
    </span>
  );
}
