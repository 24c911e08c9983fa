// The messages beyond standard LSP. The extension imports this file, and nothing else of the server.
import type { Location, Range, WorkspaceEdit } from "vscode-languageserver";
import type * as answers from "../features/answers";
import type { Progress } from "../system/jobs";
import type { CommandTarget } from "../workspace/open-file";
import type { ApplyModeSetting, Settings } from "../workspace/settings";

export type * from "../features/answers";
export type { ApplyModeSetting, CommandTarget, Settings };

export interface ScanRefused extends answers.Refused {
  readonly id: number;
  /** Whether the context's credential program waits for a click. */
  readonly canConnect: boolean;
}

export interface Committed extends answers.WriteAccount {
  /** A change to the text that goes with the write. */
  readonly edit?: WorkspaceEdit;
}

/** A quick fix that a link in a hover names. */
export interface NamedFix {
  readonly uri: string;
  readonly range: Range;
  readonly title: string;
}

/** Each request, as its parameters and its result. `fieldwise/check` returns the report of `check -o json`. */
export interface Requests {
  "fieldwise/check": [{ readonly uri: string }, object];
  "fieldwise/status": [CommandTarget, answers.Status | null];
  "fieldwise/contexts": [object, { readonly names: readonly string[]; readonly current?: string } | answers.Refused];
  /** Where the answers for this file come from. An empty `uri` stands for the current context. */
  "fieldwise/context": [{ readonly uri: string }, answers.ContextSummary];
  "fieldwise/connect": [object, unknown];
  "fieldwise/predictAs": [
    { readonly uri: string; readonly manager?: string; readonly mode?: ApplyModeSetting },
    unknown,
  ];
  "fieldwise/chooseSource": [{ readonly uri: string; readonly source: string }, unknown];
  /** The user went to a finding. If it is one of another overlay or release, the file switches to that. */
  "fieldwise/followFinding": [{ readonly uri: string; readonly range: Range }, unknown];
  /** Where a click on the status item leads. `line` is that of the cursor. */
  "fieldwise/nextFinding": [CommandTarget, Location | null];
  /** Null for a file that holds no objects. */
  "fieldwise/plan": [{ readonly uri: string }, answers.PlanSummary | null];
  "fieldwise/planWorkspace": [{ readonly uris: readonly string[] }, answers.PlanSummary | answers.Refused];
  "fieldwise/folderSources": [{ readonly uri: string }, answers.FolderSources | answers.Refused];
  "fieldwise/choices": [
    CommandTarget & { readonly verb: "release" | "retire" | "extract" | "predictAs" },
    answers.Choices | answers.Refused,
  ];
  "fieldwise/confirm": [CommandTarget, answers.ServerAnswer];
  "fieldwise/preview": [
    { readonly targets: readonly CommandTarget[]; readonly operation: answers.Operation },
    answers.Preview | answers.Refused,
  ];
  "fieldwise/commit": [{ readonly id: number; readonly typed?: string }, Committed];
  "fieldwise/extract": [
    CommandTarget & { readonly manager: string },
    { readonly kind: "text"; readonly text: string } | answers.Refused,
  ];
  "fieldwise/objects": [CommandTarget, readonly answers.ObjectSummary[]];
  "fieldwise/managers": [CommandTarget, readonly answers.ManagerSummary[]];
  "fieldwise/reveal": [CommandTarget & { readonly pointer: readonly (string | number)[] }, Location | null];
  "fieldwise/ownedLines": [{ readonly uri: string }, readonly answers.OwnedLines[]];
  /** What is known of a live object now. It stays watched until it is closed, and `fieldwise/changed` tells of news. */
  "fieldwise/liveDocument": [answers.LiveTarget, answers.LiveDocument];
  "fieldwise/closeLiveDocument": [answers.LiveTarget, unknown];
  "fieldwise/checkWorkspace": [{ readonly uris: readonly string[] }, { readonly message: string }];
  "fieldwise/proposeSources": [{ readonly uri: string }, answers.ProposedSources | answers.Refused];
  "fieldwise/scan": [answers.ScanTarget, answers.ClusterOverview | ScanRefused];
  /** False once the context or the namespace setting has changed. */
  "fieldwise/isScanCurrent": [{ readonly id: number }, boolean];
  "fieldwise/namespaces": [object, readonly string[] | answers.Refused];
  /** Where the workspace deploys a live object, or its field. */
  "fieldwise/findSource": [{ readonly object: string; readonly path?: string }, Location | null];
}

export interface Notifications {
  /** Something that a status item or view shows may have changed. */
  "fieldwise/changed": object;
  "fieldwise/progress": Progress;
  /** A credential program wrote to its standard error, perhaps a code to sign in with. */
  "fieldwise/signIn": { readonly text: string };
}

/** The commands that lenses, hovers and quick fixes name, and that the extension provides. */
export const COMMANDS = {
  apply: "fieldwise.apply",
  diff: "fieldwise.diff",
  connect: "fieldwise.connect",
  predictAs: "fieldwise.predictAs",
  confirm: "fieldwise.confirmWithServer",
  takeOver: "fieldwise.takeOver",
  release: "fieldwise.release",
  migrate: "fieldwise.migrate",
  retire: "fieldwise.retire",
  chooseSource: "fieldwise.chooseSource",
  explain: "fieldwise.explain",
  declareSources: "fieldwise.declareSources",
  runFix: "fieldwise.runFix",
} as const;
