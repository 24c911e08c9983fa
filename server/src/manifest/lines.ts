export interface LineColumn {
  /** Both start at 1; columns count UTF-16 units, as editors do. */
  readonly line: number;
  readonly column: number;
}

/** Turns offsets into lines and columns. The index is built on first use: a clean file never needs it. */
export class Lines {
  private starts: number[] | undefined;

  constructor(readonly text: string) {}

  private index(): number[] {
    if (!this.starts) {
      this.starts = [0];
      for (let at = this.text.indexOf("\n"); at >= 0; at = this.text.indexOf("\n", at + 1)) this.starts.push(at + 1);
    }
    return this.starts;
  }

  at(offset: number): LineColumn {
    const starts = this.index();
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  /** The text of a line without its ending, and where it starts. */
  line(line: number): { start: number; text: string } | undefined {
    const start = this.index()[line - 1];
    if (start === undefined) return undefined;
    return { start, text: this.text.slice(start, this.index()[line]).replace(/\r?\n$/, "") };
  }
}
