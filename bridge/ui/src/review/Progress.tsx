import "../styles/review.css";
import { Banner } from "../components/layout";
import { counted, Text } from "../components/Text";
import { sentence } from "../host/connection";
import { useQuery } from "../host/query";
import type { Project } from "./types";
import { formatSize } from "./words";

export const useProjects = () => useQuery("changes.projects", {}, ["changes", "layout", "state"]);

/** A large checkpoint, usually a project's first, while it is being taken, or why it has none. */
export function CheckpointState({ project: { name, progress, problem } }: { project: Project }) {
  if (problem) {
    return (
      <Banner tone="bad">
        <strong>
          What commands change in <Text>{name}</Text> cannot be taken back.
        </strong>{" "}
        <Text>{sentence(problem)}</Text>
      </Banner>
    );
  }
  if (!progress) return null;
  const { files, totalFiles, bytes, totalBytes } = progress;
  const title = "Taking a checkpoint";
  return (
    <section class="checkpoint-progress" aria-label={title}>
      <strong>
        {title} of <Text>{name}</Text>
      </strong>
      {totalBytes > 0 ? (
        <progress aria-label={title} value={bytes} max={totalBytes} />
      ) : (
        <progress aria-label={title} />
      )}
      <p class="hint">
        {totalFiles > 0
          ? `${files.toLocaleString("en")} of ${counted(totalFiles, "file")}, ${formatSize(bytes)} of ${formatSize(totalBytes)}.`
          : "Counting the files."}{" "}
        Commands wait until it is done.
      </p>
    </section>
  );
}

/** The same for all projects. */
export function CheckpointStates() {
  const projects = useProjects().data?.projects ?? [];
  return projects.map((project) => <CheckpointState key={project.path} project={project} />);
}
