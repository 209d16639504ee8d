import { useEngineState } from "../host/query";
import { Text } from "./Text";

/** Returns the function that writes the home folder as ~, in a path or in a phrase that ends with "in PATH". */
export function useTilde(): (text: string) => string {
  const home = useEngineState()?.userHome;
  return (text) => {
    const at = /^.* in (?=\/)/.exec(text)?.[0].length ?? 0;
    if (!home || !`${text}/`.startsWith(`${home}/`, at)) return text;
    return `${text.slice(0, at)}~${text.slice(at + home.length)}`;
  };
}

/** A path, or the engine's phrase for a rule or a grant, with its commands in backticks. */
export function Place({ children }: { children: string }) {
  const tilde = useTilde();
  // A backtick inside a command is always in quotes. If there is any quote, all marks stay, so that none is hidden.
  const ambiguous = children.includes('"') && children.split("`").length > 3;
  const parts = ambiguous ? [children] : children.split(/`([^`]+)`/);
  return (
    <>
      {parts.map((part, at) => (
        <Text key={at} mono={at % 2 === 1}>
          {at % 2 === 1 ? part : tilde(part)}
        </Text>
      ))}
    </>
  );
}
