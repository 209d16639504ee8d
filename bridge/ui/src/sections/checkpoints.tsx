import "../styles/review.css";
import { Button, Select } from "../components/controls";
import { confirmFirst } from "../components/Dialog";
import { Group, Pending, Row } from "../components/layout";
import { counted } from "../components/Text";
import { call } from "../host/connection";
import type { Params } from "../host/methods";
import { useQuery } from "../host/query";
import { showReview } from "../review/address";
import { formatSize } from "../review/words";

const budgets = [0.5, 1, 2, 5, 10, 20, 50, 100].map((gibibytes) => gibibytes * 2 ** 30);
const ages = [1, 3, 7, 14, 30, 90, 365];

/** The usual values and the present one, each with its name. */
function optionsOf(usual: number[], present: number, name: (value: number) => string) {
  return [...new Set([...usual, present])].sort((a, b) => a - b).map((value) => [`${value}`, name(value)] as const);
}

export default function Checkpoints() {
  const { data, error, refresh } = useQuery("checkpoints.settings", {}, ["changes"]);
  if (!data) return <Pending error={error} />;
  const { usedBytes, budgetBytes, maxAgeDays } = data;
  /** loss says what the new limit deletes, if it deletes anything. */
  function set(limits: Params<"checkpoints.settings">, loss: string | false) {
    const save = () => call("checkpoints.settings", limits).then(refresh);
    if (!loss) return save();
    const text = `${loss} They can then no longer be taken back.`;
    return confirmFirst({ title: "Delete older checkpoints?", text, verb: "Delete them" }, save);
  }
  const setBudget = (bytes: number) =>
    set(
      { budgetBytes: bytes },
      bytes < usedBytes && `The oldest steps are deleted until the rest fit in ${formatSize(bytes)}.`,
    );
  const setAge = (days: number) =>
    set({ maxAgeDays: days }, days < maxAgeDays && `Steps older than ${counted(days, "day")} are deleted.`);
  return (
    <>
      <Group note="Belay keeps a copy of what each edit and command changes, so that you can take it back.">
        <Row title="Disk space in use" hint={`${formatSize(usedBytes)} of ${formatSize(budgetBytes)}`}>
          <progress class="disk-use" aria-label="Disk space in use" value={usedBytes} max={budgetBytes} />
        </Row>
        <Row title="What was changed" hint="For live and ended sessions.">
          <Button onClick={() => showReview()}>Review changes</Button>
        </Row>
      </Group>
      <Group
        title="Limits"
        note="Past either limit the oldest steps are deleted first. The review says which they were."
      >
        <Row title="Disk budget" hint="For all projects together.">
          <Select
            label="Disk budget"
            value={`${budgetBytes}`}
            options={optionsOf(budgets, budgetBytes, formatSize)}
            onChange={(bytes) => setBudget(Number(bytes))}
          />
        </Row>
        <Row title="Keep steps for">
          <Select
            label="Keep steps for"
            value={`${maxAgeDays}`}
            options={optionsOf(ages, maxAgeDays, (days) => counted(days, "day"))}
            onChange={(days) => setAge(Number(days))}
          />
        </Row>
      </Group>
    </>
  );
}
