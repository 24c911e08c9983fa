import type { Memento } from "vscode";

/** As many as package.json declares under `colors`. */
const COLOURS = 8;
const STORED = "managerColours";

/** Gives each manager a colour, which the editor's storage keeps. A colour is used twice only once all are taken. */
export class ManagerColours {
  constructor(private readonly storage: Memento) {}

  /** The id of a theme colour. */
  of(manager: string): string {
    const managers = this.storage.get<readonly string[]>(STORED, []);
    if (!managers.includes(manager)) void this.storage.update(STORED, [...managers, manager]);
    return `fieldwise.manager${([...managers, manager].indexOf(manager) % COLOURS) + 1}`;
  }
}
