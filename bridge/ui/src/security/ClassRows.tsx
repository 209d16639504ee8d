import { useState } from "preact/hooks";
import { Button } from "../components/controls";
import { Badge, Fold, Group } from "../components/layout";
import { Place } from "../components/Place";
import { counted, Text } from "../components/Text";
import type { Row as ClassRow } from "../host/types";
import { allowable, PathRuleForm } from "./forms";
import type { Scope } from "./scope";
import { ToolRows } from "./Tools";

const states = { runs: ["Runs", "good"], asks: ["Asks", "caution"], off: ["Off", "bad"] } as const;

/** One row a risk class, which unfolds into its answers, its tools and its forms. */
export function ClassRows(scope: Scope) {
  return (
    <Group title="What agents may do">
      {scope.page.rows.map((row) => {
        const [state, tone] = states[row.state];
        const title = (
          <>
            <span class="grow">
              <div>{row.title}</div>
              <div class="hint">
                <Text>{row.why}</Text>
              </div>
            </span>
            <span class="hint">{counted(row.toolCount, "tool")}</span>
            <Badge tone={tone}>{state}</Badge>
          </>
        );
        return (
          <Fold key={row.class} title={title}>
            <ClassDetails row={row} scope={scope} />
          </Fold>
        );
      })}
    </Group>
  );
}

function ClassDetails({ row, scope }: { row: ClassRow; scope: Scope }) {
  const [form, setForm] = useState<"block" | "allowance" | undefined>(undefined);
  return (
    <>
      <dl class="facts">
        <dt>May it?</dt>
        <dd>{row.may}</dd>
        <dt>Does it ask?</dt>
        <dd>{row.asks}</dd>
        <dt>Where?</dt>
        <dd>
          {row.where?.map((line) => (
            <p key={line}>
              <Place>{line}</Place>
            </p>
          ))}
        </dd>
      </dl>
      {form ? (
        <PathRuleForm kind={form} riskClass={row.class} scope={scope} onDone={() => setForm(undefined)} />
      ) : (
        <div class="actions">
          <Button onClick={() => setForm("block")}>Block a path…</Button>
          {allowable.includes(row.class) && <Button onClick={() => setForm("allowance")}>Allow a path…</Button>}
        </div>
      )}
      <Fold title="Its tools">
        <ToolRows tools={row.tools ?? []} page={scope.page} />
      </Fold>
    </>
  );
}
