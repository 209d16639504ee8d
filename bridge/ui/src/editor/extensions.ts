import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { unifiedMergeView } from "@codemirror/merge";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, Text } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Settings as Preferences } from "../host/types";

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.modifier, tags.tagName], color: "var(--keyword)" },
  { tag: [tags.string, tags.regexp, tags.inserted], color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.attributeName], color: "var(--caution)" },
  { tag: [tags.typeName, tags.className, tags.function(tags.variableName), tags.link], color: "var(--accent)" },
  { tag: [tags.comment, tags.meta], color: "var(--secondary)" },
  { tag: [tags.invalid, tags.deleted], color: "var(--bad)" },
  { tag: [tags.heading, tags.strong], fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
]);

export function baseExtensions(label: string): Extension {
  return [
    // A stray CR stays a character, so that the view's text is always exactly the buffer's.
    EditorState.lineSeparator.of("\n"),
    EditorView.clipboardInputFilter.of((text) => text.replaceAll("\r\n", "\n")),
    EditorState.allowMultipleSelections.of(true),
    EditorView.contentAttributes.of({ "aria-label": label }),
    highlightSpecialChars({ addSpecialChars: /[\p{Bidi_Control}\u2060-\u2064\u{e0000}-\u{e007f}]/u }),
    history(),
    drawSelection(),
    indentOnInput(),
    bracketMatching(),
    highlightActiveLine(),
    search({ top: true }),
    syntaxHighlighting(colours),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
  ];
}

export function preferred(preferences: Preferences["editor"] | undefined, dark: boolean): Extension {
  if (!preferences) return [];
  return [
    EditorView.darkTheme.of(dark),
    EditorView.editorAttributes.of({ style: `font-size: ${preferences.fontSize}px` }),
    EditorState.tabSize.of(preferences.tabSize),
    indentUnit.of(preferences.insertSpaces ? " ".repeat(preferences.tabSize) : "\t"),
    preferences.wordWrap ? EditorView.lineWrapping : [],
    preferences.lineNumbers ? lineNumbers() : [],
  ];
}

/** Marks what differs from the file on disk. Each change has a button that takes it back. */
export function review(diskText: string): Extension {
  return unifiedMergeView({
    original: Text.of(diskText.split("\n")),
    collapseUnchanged: { margin: 4, minSize: 8 },
    mergeControls(type, action) {
      if (type === "accept") return document.createElement("span"); // saving accepts
      return Object.assign(document.createElement("button"), {
        className: "button",
        textContent: "Take back",
        onclick: action,
      });
    },
  });
}
