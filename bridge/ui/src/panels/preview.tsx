import { Button } from "../components/controls";
import { Pending, Toolbar } from "../components/layout";
import { Markdown } from "../components/Markdown";
import { escapeInvisible } from "../components/Text";
import { call } from "../host/connection";
import type { Result } from "../host/methods";
import { useQuery } from "../host/query";
import { FilePath } from "../workbench/FilePath";
import { hasPreview } from "../workbench/fileKinds";
import { openPanel } from "../workbench/front";
import type { PanelProps } from "../workbench/panel";

export default function PreviewPanel({ panel, workspaceId }: PanelProps) {
  const path = panel.ref;
  const { data, error, refresh } = useQuery("preview.get", { path }, ["editor"]);
  return (
    <>
      <Toolbar>
        <FilePath path={path} workspaceId={workspaceId} />
        <Button kind="plain" icon="reload" label="Refresh" onClick={refresh} />
        {hasPreview(path) && (
          <Button onClick={() => openPanel(call("editor.open", { workspaceId, path }))}>Edit</Button>
        )}
      </Toolbar>
      {data && !error ? <Content preview={data} title={panel.title} /> : <Pending error={error} />}
    </>
  );
}

function Content({
  preview: { mediaType, text = "", base64 },
  title,
}: {
  preview: Result<"preview.get">;
  title: string;
}) {
  if (!mediaType.startsWith("image/")) {
    return (
      <div class="scroll">
        <div class="document">
          <Markdown text={text} />
        </div>
      </div>
    );
  }
  // As an image, an SVG runs no script and loads nothing.
  const source = base64 ? `data:${mediaType};base64,${base64}` : `data:${mediaType},${encodeURIComponent(text)}`;
  return (
    <div class="scroll canvas">
      <img src={source} alt={escapeInvisible(title)} />
    </div>
  );
}
