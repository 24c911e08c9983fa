// The messages beyond standard LSP. The extension imports this file, and nothing else of the server.
import type { Location, Range, WorkspaceEdit } from "vscode-languageserver";
import type {
  Choices,
  ClusterOverview,
  ContextSummary,
  LiveDocument,
  LiveTarget,
  ManagerSummary,
  ObjectSummary,
  Operation,
  OwnedLines,
  Preview,
  Refused,
  ScanTarget,
  ServerAnswer,
  Status,
  WriteAccount,
} from "../features/answers";
import type { Progress } from "../system/jobs";
import type { ApplyModeSetting, Settings } from "../workspace/settings";
import type { CommandTarget } from "../workspace/state";

export type * from "../features/answers";
export type { ApplyModeSetting, CommandTarget, Settings };

export interface ScanRefused extends Refused {
  readonly id: number;
  /** Whether the context's credential program waits for a click. */
  readonly canConnect: boolean;
}

export interface Committed extends WriteAccount {
  /** A change to the text that goes with the write. */
  readonly edit?: WorkspaceEdit;
}

/** Each request, as its parameters and its result. `fieldwise/check` returns the report of `check -o json`. */
export interface Requests {
  "fieldwise/check": [{ readonly uri: string }, object];
  "fieldwise/status": [CommandTarget, Status | null];
  "fieldwise/contexts": [object, { readonly names: readonly string[]; readonly current?: string } | Refused];
  /** Where the answers for this file come from. An empty `uri` stands for the current context. */
  "fieldwise/context": [{ readonly uri: string }, ContextSummary];
  "fieldwise/connect": [object, unknown];
  "fieldwise/predictAs": [
    { readonly uri: string; readonly manager?: string; readonly mode?: ApplyModeSetting },
    unknown,
  ];
  "fieldwise/chooseSource": [{ readonly uri: string; readonly source: string }, unknown];
  /** The user went to a finding. If it is one of another overlay or release, the file switches to that. */
  "fieldwise/followFinding": [{ readonly uri: string; readonly range: Range }, unknown];
  "fieldwise/choices": [
    CommandTarget & { readonly verb: "release" | "retire" | "extract" | "predictAs" },
    Choices | Refused,
  ];
  "fieldwise/confirm": [CommandTarget, ServerAnswer];
  "fieldwise/preview": [
    { readonly targets: readonly CommandTarget[]; readonly operation: Operation },
    Preview | Refused,
  ];
  "fieldwise/commit": [{ readonly id: number; readonly typed?: string }, Committed];
  "fieldwise/extract": [
    CommandTarget & { readonly manager: string },
    { readonly kind: "text"; readonly text: string } | Refused,
  ];
  "fieldwise/objects": [CommandTarget, readonly ObjectSummary[]];
  "fieldwise/managers": [CommandTarget, readonly ManagerSummary[]];
  "fieldwise/reveal": [CommandTarget & { readonly pointer: readonly (string | number)[] }, Location | null];
  "fieldwise/ownedLines": [{ readonly uri: string }, readonly OwnedLines[]];
  /** What is known of a live object now. It stays watched until it is closed, and `fieldwise/changed` tells of news. */
  "fieldwise/liveDocument": [LiveTarget, LiveDocument];
  "fieldwise/closeLiveDocument": [LiveTarget, unknown];
  "fieldwise/checkWorkspace": [{ readonly uris: readonly string[] }, { readonly message: string }];
  "fieldwise/scan": [ScanTarget, ClusterOverview | ScanRefused];
  /** False once the context or the namespace setting has changed. */
  "fieldwise/isScanCurrent": [{ readonly id: number }, boolean];
  "fieldwise/namespaces": [object, readonly string[] | Refused];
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

/** The commands that lenses and quick fixes name, and that the extension provides. */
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
} as const;
