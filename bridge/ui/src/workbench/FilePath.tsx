import { escapeInvisible, Text } from "../components/Text";
import { useEngineState } from "../host/query";

/** For a Toolbar: a file's path from its workspace's root. */
export function FilePath({ path, workspaceId }: { path: string; workspaceId: string }) {
  const root = `${useEngineState()?.workspaces?.find(({ id }) => id === workspaceId)?.path}/`;
  return (
    <span class="grow clip secondary" title={escapeInvisible(path)}>
      <Text>{path.startsWith(root) ? path.slice(root.length) : path}</Text>
    </span>
  );
}
