import { ThemeColor, ThemeIcon } from "vscode";
import type { Status } from "../../../server/src/lsp/messages";

export interface Icon {
  readonly id: string;
  /** Its colour in a view. */
  readonly colour?: string;
}

export function themeIcon({ id, colour }: Icon): ThemeIcon {
  return new ThemeIcon(id, colour === undefined ? undefined : new ThemeColor(colour));
}

export const STATE_ICONS: Readonly<Record<Status["state"], Icon>> = {
  clean: { id: "check", colour: "testing.iconPassed" },
  problems: { id: "error", colour: "problemsErrorIcon.foreground" },
  warnings: { id: "warning", colour: "problemsWarningIcon.foreground" },
  unknown: { id: "question" },
  loading: { id: "sync~spin" },
  waiting: { id: "plug" },
};
