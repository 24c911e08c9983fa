/** As many as package.json declares under `colors`. */
const COLOURS = 8;

/** Gives each manager a colour for as long as the window is open. A colour is used twice only once all are taken. */
export class ManagerColours {
  private readonly numbers = new Map<string, number>();
  private readonly uses = new Array<number>(COLOURS).fill(0);

  /** The id of a theme colour. */
  of(manager: string): string {
    const number = this.numbers.get(manager) ?? this.assign(manager);
    return `fieldwise.manager${number + 1}`;
  }

  /** The search starts at a colour that follows from the name, so a manager usually has the same one in every window. */
  private assign(manager: string): number {
    const start = Array.from(manager).reduce((hash, letter) => (hash * 31 + (letter.codePointAt(0) ?? 0)) % 9973, 0);
    const fewest = Math.min(...this.uses);
    let number = start % COLOURS;
    while (this.uses[number] !== fewest) number = (number + 1) % COLOURS;
    this.uses[number] = fewest + 1;
    this.numbers.set(manager, number);
    return number;
  }
}
