// Rows that edit one preference each.
import { Select, Switch } from "../components/controls";
import { Row } from "../components/layout";
import { call } from "../host/connection";
import type { Params } from "../host/methods";

export const prefer = (partial: Params<"settings.set">) => call("settings.set", partial);

export function SwitchRow({ title, on, onChange }: { title: string; on: boolean; onChange: (on: boolean) => unknown }) {
  return (
    <Row title={title}>
      <Switch label={title} on={on} onChange={onChange} />
    </Row>
  );
}

interface NumberRowProps {
  title: string;
  value: number;
  usual: number[];
  onChange: (value: number) => unknown;
}

/** Offers the usual values, and the current one if an agent has set another. */
export function NumberRow({ title, value, usual, onChange }: NumberRowProps) {
  const values = [...new Set([...usual, value])].sort((a, b) => a - b);
  return (
    <Row title={title}>
      <Select
        label={title}
        value={String(value)}
        options={values.map((n) => [String(n), n.toLocaleString()])}
        onChange={(n) => onChange(Number(n))}
      />
    </Row>
  );
}

export const fontSizes = [10, 11, 12, 13, 14, 15, 16, 18, 20, 24];
