import { useState } from "preact/hooks";
import { Button } from "../components/controls";
import type { Tone } from "../components/layout";
import { Text } from "../components/Text";

const shownAtFirst = 6;
const shownAtOnce = 500;

interface NamesProps {
  title: string;
  /** What the title means for these. */
  hint?: string;
  tone: Tone;
  /** Paths, or with sentences set, sentences. */
  names?: string[];
  sentences?: boolean;
}

/** A titled list of files with the same outcome. Nothing is drawn for an empty one. */
export function Names({ title, hint, tone, names = [], sentences = false }: NamesProps) {
  const [limit, setLimit] = useState(shownAtFirst);
  if (names.length === 0) return null;
  return (
    <section class={`names ${tone}`} aria-label={title}>
      <header>
        <strong>{title}</strong> <span class="badge">{names.length.toLocaleString("en")}</span>
        {hint && <p class="hint">{hint}</p>}
      </header>
      <ul>
        {names.slice(0, limit).map((name) => (
          <li key={name}>
            <Text mono={!sentences}>{name}</Text>
          </li>
        ))}
      </ul>
      {names.length > limit && (
        <Button kind="link" onClick={() => setLimit(limit + shownAtOnce)}>
          {`Show more (${(names.length - limit).toLocaleString("en")} left)`}
        </Button>
      )}
    </section>
  );
}

export function NotKept({ paths }: { paths?: string[] }) {
  return (
    <Names
      title="Cannot be brought back"
      hint="Belay keeps no copy of dependency and build folders, very large files, or files outside the project."
      tone="bad"
      names={paths}
    />
  );
}
