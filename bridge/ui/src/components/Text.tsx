// Shows text that an agent supplied so that what is read is what is there.
import type { ComponentChild } from "preact";

// Controls, direction marks, zero-width and look-alike spaces, and the blank Braille cell.
const invisible = /((?![ ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

function codePoint(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** The text with each invisible character, except those in keep, as a marked code point. */
export function markInvisible(text: string, keep = ""): ComponentChild[] {
  const parts: ComponentChild[] = [];
  let plain = "";
  text.split(invisible).forEach((part, at) => {
    if (at % 2 === 0 || keep.includes(part)) {
      plain += part;
      return;
    }
    parts.push(plain, <span class="code-point">{codePoint(part)}</span>);
    plain = "";
  });
  return [...parts, plain];
}

/** The same for places that take only a string: options, titles, notifications. */
export function escapeInvisible(text: string): string {
  return text.replace(new RegExp(invisible, "gu"), (character) => `‹${codePoint(character)}›`);
}

/** One line. A line break in it shows as a code point too. */
export function Text({ children = "", mono }: { children?: string; mono?: boolean }) {
  return <bdi class={mono ? "text mono" : "text"}>{markInvisible(children)}</bdi>;
}

/** Many lines, in a box that scrolls. */
export function Code({ children, label }: { children: string; label: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what can be focused
    <section class="code" aria-label={label} tabIndex={0}>
      {markInvisible(children, "\n\t")}
    </section>
  );
}

/** "1 line", "2 lines". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
