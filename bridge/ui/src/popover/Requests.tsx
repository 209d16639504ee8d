// One card at a time, with identical requests folded into it.
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../components/controls";
import { Badge } from "../components/layout";
import { escapeInvisible } from "../components/Text";
import { CallCard } from "./CallCard";
import { Ending } from "./Card";
import { useDeck } from "./deck";
import { forgetForms, PairingCard } from "./PairingCard";

export function Requests() {
  const { cards, shown, ended, moveOn, turn } = useDeck();
  const section = useRef<HTMLElement>(null);
  const id = shown?.[0].id;
  // Its buttons must never come into view before its first lines.
  useLayoutEffect(() => {
    section.current?.closest(".scroll")?.scrollTo(0, 0);
  }, [id]);
  useLayoutEffect(() => forgetForms(cards.flat()));
  const Card = shown?.[0].kind === "pairing" ? PairingCard : CallCard;
  return (
    <>
      <div class="spoken" role="alert">
        {shown && !ended && `Request: ${escapeInvisible(shown[0].summary)}`}
      </div>
      {shown && (
        <section ref={section} class="group requests" aria-label="Requests">
          <header>
            <h2 class="grow">{ended ? "No longer waiting" : "Waiting for you"}</h2>
            {ended && cards.length > 0 && <Badge tone="accent">{`${cards.length} more waiting`}</Badge>}
            {!ended && cards.length > 1 && (
              <>
                <Button kind="plain" icon="back" label="Previous request" onClick={() => turn(-1)} />
                <Badge tone="accent">{`${cards.indexOf(shown) + 1} of ${cards.length}`}</Badge>
                <Button kind="plain" icon="forward" label="Next request" onClick={() => turn(1)} />
              </>
            )}
          </header>
          <Ending.Provider value={ended ? { how: ended, more: cards.length > 0, moveOn } : undefined}>
            {/* The key gives each request new buttons: neither focus nor arming carries over to the next. */}
            <Card key={id} copies={shown} />
          </Ending.Provider>
        </section>
      )}
    </>
  );
}
