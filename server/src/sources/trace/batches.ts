// Many questions share one render. Those that it cannot answer are asked again in smaller groups.
import { setImmediate as nextTurn } from "node:timers/promises";

/** Finding one item that spoils a render costs as many renders with four parts as with two, and finding many costs fewer. */
const PARTS = 4;

/** Gathers the items of one turn of the event loop into a batch, and handles one batch at a time. */
export class Batches<Item> {
  private next: { readonly items: Item[]; readonly done: Promise<void> } | undefined;
  private previous: Promise<unknown> = Promise.resolve();

  constructor(private readonly handle: (items: readonly Item[]) => Promise<void>) {}

  /** Resolves once the batch with these items has been handled. */
  add(added: readonly Item[]): Promise<void> {
    if (!this.next) {
      const items: Item[] = [];
      const done = this.previous.then(async () => {
        await nextTurn();
        this.next = undefined;
        await this.handle(items);
      });
      this.next = { items, done };
      this.previous = done.catch(() => undefined);
    }
    this.next.items.push(...added);
    return this.next.done;
  }
}

/** `attempt` returns the items that it could not settle in that group. It must settle an item that is alone. */
export async function settleInGroups<Item>(
  items: readonly Item[],
  attempt: (group: readonly Item[]) => Promise<readonly Item[]>,
): Promise<void> {
  if (items.length === 0) return;
  const left = await attempt(items);
  const count = 2 * left.length <= items.length ? 1 : PARTS;
  // Neighbours are the likeliest to disturb each other, so they go to different groups.
  const groups = Array.from({ length: count }, (_, part) => left.filter((_item, index) => index % count === part));
  await Promise.all(groups.map((group) => settleInGroups(group, attempt)));
}
