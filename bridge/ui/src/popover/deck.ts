// Which request's card is in view. It changes only when the owner acts, so an answer goes where it was aimed.
import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import { Cell } from "../host/cell";
import { useEngineState } from "../host/query";
import type { Request } from "../host/types";

/** Requests that differ only in id and expiry, oldest first. */
export type Copies = [Request, ...Request[]];

/** Whether the card in view is one that no longer waits. */
export const endedInView = new Cell(false);

// How many cards that have closed are kept, in case their answer turns out to be void.
const maxClosed = 8;

function folded(requests: Request[]): Copies[] {
  const groups = new Map<string, Copies>();
  for (const request of requests) {
    const comparable = request.kind === "call" && !request.evidenceLeftOut;
    const likeness = comparable ? JSON.stringify({ ...request, id: "", expires: "" }) : request.id;
    const copies = groups.get(likeness);
    if (copies) copies.push(request);
    else groups.set(likeness, [request]);
  }
  return [...groups.values()];
}

const overlap = (one: Copies, other: Copies) => one.some(({ id }) => other.some((request) => request.id === id));

class Deck {
  cards: Copies[] = [];
  shown?: Copies;
  /** How the card in view ended, if it no longer waits. */
  ended?: string;
  private following: Copies[] = [];
  private closed: Copies[] = [];

  update(requests: Request[], endings: Map<string, string>) {
    this.cards = folded(requests);
    const { shown } = this;
    const waiting = shown && this.waiting(shown);
    if (waiting) this.show(waiting);
    else if (shown && !this.ended) {
      this.ended = endings.get(shown[0].id);
      if (!this.ended) {
        this.closed = [...this.closed.slice(1 - maxClosed), shown];
        this.moveOn();
      }
    } else if (!shown) this.moveOn();

    const voided = this.closed.find(([{ id }]) => endings.get(id) === "void");
    if (voided && !this.ended) {
      this.closed = this.closed.filter((copies) => copies !== voided);
      this.following = this.shown ? [this.shown, ...this.following] : [];
      [this.shown, this.ended] = [voided, "void"];
    }
    // Nobody aims at a card that is out of view, and it must not hide one that needs an answer.
    if (this.ended && document.hidden && this.cards.length > 0) this.moveOn();
  }

  /** Shows the card that came after the one in view, or else the oldest. */
  moveOn() {
    this.show(this.following.map((copies) => this.waiting(copies)).find(Boolean) ?? this.cards[0]);
  }

  turn(by: number) {
    if (this.shown) this.show(this.cards.at((this.cards.indexOf(this.shown) + by) % this.cards.length));
  }

  private waiting(copies: Copies): Copies | undefined {
    return this.cards.find((card) => overlap(card, copies));
  }

  private show(copies: Copies | undefined) {
    [this.shown, this.ended] = [copies, undefined];
    this.following = copies ? this.cards.slice(this.cards.indexOf(copies) + 1) : [];
  }
}

export function useDeck() {
  const { requests = [], ended: endings = [] } = useEngineState() ?? {};
  const deck = useRef(new Deck()).current;
  const [, redraw] = useReducer((count: number, _: undefined) => count + 1, 0);
  deck.update(requests, new Map(endings.map(({ id, how }) => [id, how])));
  const { cards, shown, ended } = deck;
  useLayoutEffect(() => endedInView.set(ended !== undefined), [ended]);
  return {
    cards,
    shown,
    ended,
    moveOn() {
      deck.moveOn();
      redraw(undefined);
    },
    turn(by: number) {
      deck.turn(by);
      redraw(undefined);
    },
  };
}
