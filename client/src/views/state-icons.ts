import type { Status } from "../../../server/src/lsp/messages";

/** The icon of each state, and its colour in a view. */
export const STATE_ICONS: Readonly<Record<Status["state"], { readonly id: string; readonly colour?: string }>> = {
  clean: { id: "check", colour: "testing.iconPassed" },
  problems: { id: "error", colour: "problemsErrorIcon.foreground" },
  warnings: { id: "warning", colour: "problemsWarningIcon.foreground" },
  unknown: { id: "question" },
  loading: { id: "sync~spin" },
  waiting: { id: "plug" },
};
