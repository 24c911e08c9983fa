export interface LineColumn {
  /** Both start at 1; columns count UTF-16 units, as editors do. */
  readonly line: number;
  readonly column: number;
}

/** Turns offsets into lines and columns. The text is indexed only as far as it is asked about. */
export class Lines {
  private readonly starts = [0];
  private complete = false;

  constructor(readonly text: string) {}

  private indexPast(offset: number, line: number): readonly number[] {
    const { starts, text } = this;
    for (let last = starts[starts.length - 1] ?? 0; !this.complete && (last <= offset || starts.length <= line);) {
      last = text.indexOf("\n", last) + 1;
      if (last === 0) this.complete = true;
      else starts.push(last);
    }
    return starts;
  }

  at(offset: number): LineColumn {
    const starts = this.indexPast(offset, 0);
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  /** A place beyond the end of its line, or of the text, counts as that end. */
  offsetAt({ line, column }: LineColumn): number {
    const found = this.line(line);
    return found ? found.start + Math.min(column - 1, found.text.length) : this.text.length;
  }

  /** The text of a line without its ending, and where it starts. */
  line(line: number): { start: number; text: string } | undefined {
    const starts = this.indexPast(0, line);
    const start = starts[line - 1];
    if (start === undefined) return undefined;
    return { start, text: this.text.slice(start, starts[line]).replace(/\r?\n$/, "") };
  }
}
