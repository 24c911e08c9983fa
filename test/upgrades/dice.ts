import { createHash } from "node:crypto";

/** Random choices that depend only on a label, so that any one history can be played again by itself. */
export class Dice {
  private throws = 0;

  constructor(private readonly label: string) {}

  chance(share: number): boolean {
    return this.fraction() < share;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.fraction() * choices.length)];
  }

  weighted<T>(...choices: [weight: number, choice: T][]): T {
    return this.pick(choices.flatMap(([weight, choice]) => Array<T>(weight).fill(choice)));
  }

  several<T>(counts: readonly number[], make: () => T): T[] {
    return Array.from({ length: this.pick(counts) }, make);
  }

  private fraction(): number {
    return createHash("sha256").update(`${this.label} ${this.throws++}`).digest().readUInt32BE() / 2 ** 32;
  }
}
