import { plainText } from "../fields/wording";
import type { ObjectDiff } from "../operations/diff";
import { describeOwnershipChange } from "../operations/effects";

export interface DiffSection {
  readonly subject: string;
  readonly change: ObjectDiff;
  readonly notes: readonly string[];
}

/** Both sides of the editor's diff. Notes and changes of ownership stand above each object, as comments on the right. */
export function diffSides(sections: readonly DiffSection[]): { before: string; after: string } {
  const comment = (text: string): string => `# ${plainText(text)}\n`;
  const wrapped = (note: string): string[] => note.match(/\S.{0,70}(?=\s|$)|\S+/g) ?? [];
  const remarks = ({ notes, change }: DiffSection): string[] => [
    ...notes.flatMap(wrapped),
    ...change.ownership.flatMap((owners) => [
      `Ownership: ${describeOwnershipChange(owners)}`,
      ...owners.paths.map((path) => `  ${path}`),
    ]),
  ];
  return {
    before: sections.map(({ subject, change }) => comment(subject) + change.before).join("---\n"),
    after: sections
      .map((section) => [section.subject, ...remarks(section)].map(comment).join("") + section.change.after)
      .join("---\n"),
  };
}
