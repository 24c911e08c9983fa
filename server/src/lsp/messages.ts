// The messages beyond standard LSP. The extension imports this file, and nothing else of the server.
import type { Location, WorkspaceEdit } from "vscode-languageserver";

export type ApplyModeSetting = "auto" | "server-side" | "forced" | "client-side";

/** An overlay or a release, as a repository states it. Paths count from the workspace folder. */
export interface SourceSetting {
  readonly kustomize?: string;
  readonly helm?: string;
  readonly release?: string;
  readonly namespace?: string;
  readonly values?: readonly string[];
}

/** Sent as `initializationOptions`, and as the `fieldwise` section of the configuration. */
export interface Settings {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly fieldManager: string;
  readonly applyMode: ApplyModeSetting;
  readonly snapshot?: string;
  readonly connect: "auto" | "always" | "never";
  readonly protectedContexts: readonly string[];
  readonly inlayHints: "others" | "all" | "off";
  readonly sources: readonly SourceSetting[];
  readonly kustomizePath?: string;
  readonly helmPath?: string;
  /** False for an untrusted workspace, which gets no rendering and no writes. */
  readonly trusted: boolean;
  /** The walkthrough's file, which is checked against its own snapshot and never against a cluster. */
  readonly example?: { readonly uri: string; readonly snapshot: string };
}

/** A whole document, or one object of it: by the key that a lens or view was given, or by a line (from 0). */
export interface CommandTarget {
  readonly uri: string;
  readonly object?: string;
  readonly line?: number;
}

export interface Status {
  readonly state: "clean" | "problems" | "warnings" | "unknown" | "loading" | "waiting";
  readonly context: string;
  /** The manager, with its mode unless that is plain server-side. */
  readonly applier: string;
  readonly summary: string;
  /** The overlay or release that the file is checked through. */
  readonly source?: string;
  readonly sourceChoices: readonly string[];
  readonly details: readonly string[];
  readonly canApply: boolean;
}

export type Operation =
  | { readonly verb: "apply"; readonly force?: readonly string[] }
  | { readonly verb: "diff" | "migrate" }
  | { readonly verb: "release"; readonly field: string; readonly thenRemove?: boolean }
  | { readonly verb: "retire"; readonly manager: string; readonly into?: string };

export interface Preview {
  readonly kind: "preview";
  /** What to commit. Absent if there is nothing to write. */
  readonly id?: number;
  readonly title: string;
  readonly before: string;
  readonly after: string;
  readonly question: string;
  readonly button: string;
  readonly details: readonly string[];
  /** False only for a clean update to a server, and under a name, that were already approved in this window. */
  readonly mustAsk: boolean;
  /** For a protected context: its name, which must be typed. */
  readonly mustType?: string;
}

export interface Refused {
  readonly kind: "refused";
  readonly message: string;
  /** The conflicts that stand in the way, each with the text that forces it. */
  readonly conflicts?: readonly { readonly force: string; readonly path: string; readonly description: string }[];
}

export interface Committed {
  readonly outcome: "done" | "changed" | "stopped";
  readonly message: string;
  /** One line for each object: what was and was not written. */
  readonly account: readonly string[];
  /** A change to the text that goes with the write. */
  readonly edit?: WorkspaceEdit;
}

export interface ObjectSummary {
  readonly object: string;
  readonly label: string;
  readonly description: string;
  readonly manager: string;
}

export interface ManagerSummary {
  readonly manager: string;
  readonly label: string;
  readonly description: string;
  readonly fields: readonly {
    readonly path: string;
    readonly pointer: readonly (string | number)[];
    readonly inFile: boolean;
    readonly value: string;
  }[];
}

/** Each request, as its parameters and its result. `fieldwise/check` returns the report of `check -o json`. */
export interface Requests {
  "fieldwise/check": [{ readonly uri: string }, object];
  "fieldwise/status": [CommandTarget, Status | null];
  "fieldwise/contexts": [object, { readonly names: readonly string[]; readonly current?: string } | Refused];
  "fieldwise/connect": [object, null];
  "fieldwise/predictAs": [{ readonly uri: string; readonly manager?: string; readonly mode?: ApplyModeSetting }, null];
  "fieldwise/chooseSource": [{ readonly uri: string; readonly source: string }, null];
  "fieldwise/confirm": [CommandTarget, { readonly message: string; readonly ok: boolean }];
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
  /** The object stays watched until a request with `close`. */
  "fieldwise/live": [{ readonly object: string; readonly from: string; readonly close?: boolean }, string];
  "fieldwise/checkWorkspace": [{ readonly uris: readonly string[] }, { readonly message: string }];
}

export interface Notifications {
  /** Something that a status item or view shows may have changed. */
  "fieldwise/changed": object;
  "fieldwise/progress": { readonly done: number; readonly total: number; readonly message: string };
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
} as const;
