import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../components/controls";
import { Fold, Group, Row } from "../components/layout";
import { Place } from "../components/Place";
import { SteadyRows } from "../components/SteadyRows";
import { Code, counted, escapeInvisible, Text } from "../components/Text";
import { Time } from "../components/Time";
import { call } from "../host/connection";
import type { Rule } from "../host/types";
import { sessionName } from "../words";
import { type FormProps, LevelForm, PathRuleForm, ProgramForm, SensitiveForm } from "./forms";
import { change, type Scope } from "./scope";

export function RuleLists(scope: Scope) {
  const { blocks, allowances, sensitive, builtinSensitive = [], commands, programs, added } = scope.page;
  return (
    <>
      <RuleList
        scope={scope}
        title="Blocks"
        rules={blocks}
        removal="block.remove"
        none="A block refuses a path in every mode, YOLO too."
        form={(props) => <PathRuleForm kind="block" {...props} />}
      />
      <RuleList
        scope={scope}
        title="Allowances"
        rules={allowances}
        removal="allowance.remove"
        none="An allowance lets a path be read or changed without asking."
        form={(props) => <PathRuleForm kind="allowance" riskClass="change" {...props} />}
      />
      <RuleList
        scope={scope}
        title="Sensitive files"
        rules={sensitive}
        removal="sensitive.remove"
        none="Add the files that should count as secrets."
        form={(props) => <SensitiveForm {...props} />}
      >
        <Fold title={counted(builtinSensitive.length, "built-in pattern")}>
          <Code label="Built-in patterns">{builtinSensitive.join("\n")}</Code>
        </Fold>
      </RuleList>
      <RuleList
        scope={scope}
        title="Remembered commands"
        rules={commands}
        removal="command.forget"
        none="Choose Remember on a command’s card, and it is listed here."
      />
      <RuleList
        scope={scope}
        title="Remembered pairings"
        rules={scope.page.pairings}
        removal="pairing.forget"
        none="Choose Remember when an agent asks to pair, and it is listed here."
      />
      <RuleList
        scope={scope}
        title="Program allowances"
        rules={programs}
        removal="program.remove"
        none="For a program that cannot work inside the sandbox as it is."
        form={(props) => <ProgramForm {...props} />}
      />
      <RuleList
        scope={scope}
        title="Programs added to levels"
        rules={added}
        removal="level.remove"
        none="Let Develop or Full start a program that is not on its list."
        form={(props) => <LevelForm {...props} />}
      />
    </>
  );
}

interface RuleListProps {
  scope: Scope;
  title: string;
  rules?: Rule[];
  /** The op that removes one. */
  removal: string;
  none: string;
  form?: (props: FormProps) => ComponentChildren;
  children?: ComponentChildren;
}

export function RuleList({ scope, title, rules = [], removal, none, form, children }: RuleListProps) {
  const [adding, setAdding] = useState(false);
  const add = form && (
    <Button kind="link" label={`Add to ${title}`} onClick={() => setAdding(true)}>
      Add…
    </Button>
  );
  return (
    <Group title={title} action={add}>
      {adding && form?.({ scope, onDone: () => setAdding(false) })}
      <SteadyRows rows={rules} keyOf={({ id }) => id} none={!adding && <p class="secondary">{none}</p>}>
        {({ id, text }) => (
          <Row title={<Place>{text}</Place>}>
            <Button label={`Remove: ${escapeInvisible(text)}`} onClick={() => change(removal, { id })}>
              Remove
            </Button>
          </Row>
        )}
      </SteadyRows>
      {children}
    </Group>
  );
}

export function Grants({ page: { grants }, workspaceId }: Scope) {
  const revokeAll = (
    <Button kind="link" onClick={() => call("grants.revoke", { workspaceId })}>
      Revoke all
    </Button>
  );
  return (
    <Group title="Session grants" action={grants.length > 0 && revokeAll}>
      <SteadyRows
        rows={grants}
        keyOf={({ id }) => id}
        none={<p class="secondary">What you allow “For this session” is listed here until the session ends.</p>}
      >
        {({ id, label, number, covers, given }) => (
          <Row
            title={<Place>{covers}</Place>}
            hint={
              <>
                <Text>{sessionName({ label, number })}</Text> · since <Time at={given} />
              </>
            }
          >
            <Button label={`Revoke: ${escapeInvisible(covers)}`} onClick={() => call("grants.revoke", { id })}>
              Revoke
            </Button>
          </Row>
        )}
      </SteadyRows>
    </Group>
  );
}
