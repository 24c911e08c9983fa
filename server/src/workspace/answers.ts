// What a front end asks of the workspace, and the answers that it gets. They are part of the public protocol.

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
  | { readonly verb: "diff" }
  | { readonly verb: "migrate" }
  | { readonly verb: "release"; readonly field: string; readonly thenRemove?: boolean }
  | { readonly verb: "retire"; readonly manager: string; readonly into?: string }
  | GroupRemedy;

/** The remedy of a scan's group of findings, for all its objects or for one. It takes no target. */
export interface GroupRemedy {
  readonly verb: "remedy";
  readonly scan: number;
  /** The index in `groups`. */
  readonly group: number;
  readonly object?: string;
  /** The user's choice, for a group with a `suggestedManager`. */
  readonly into?: string;
}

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
  /** The command line that the message advises, for the user to copy. */
  readonly command?: string;
  /** The conflicts that stand in the way, each with the text that forces it. */
  readonly conflicts?: readonly { readonly force: string; readonly path: string; readonly description: string }[];
}

export interface WriteAccount {
  readonly outcome: "done" | "changed" | "stopped";
  readonly message: string;
  /** One line for each object: what was and was not written. */
  readonly account: readonly string[];
  /** How many objects were written. */
  readonly written: number;
}

export interface ObjectSummary {
  readonly object: string;
  readonly kind: string;
  readonly name: string;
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

/** With neither, it is the namespace of the settings or the context. */
export interface ScanTarget {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
}

export interface ClusterOverview {
  readonly kind: "scan";
  readonly id: number;
  readonly context: string;
  /** Absent for the whole cluster. */
  readonly namespace?: string;
  readonly summary: string;
  readonly groups: readonly FindingGroupSummary[];
  readonly managers: readonly {
    readonly name: string;
    readonly who: string;
    readonly lastWrite: string;
    readonly objects: readonly LiveObjectSummary[];
  }[];
  readonly unchecked: readonly { readonly what: string; readonly reason: string }[];
}

export interface FindingGroupSummary {
  readonly code: string;
  readonly severity: "error" | "warning" | "information";
  readonly manager: string;
  /** The manager that deploys all of these objects, if it is one, and another than `manager`. */
  readonly deployer?: string;
  readonly summary: string;
  /** What the remedy does, in a few words. */
  readonly remedy: string;
  /** Present where only the user knows the name under which the objects will be applied. */
  readonly suggestedManager?: string;
  readonly objects: readonly (LiveObjectSummary & {
    /** `path` and `field` are empty for a finding on the whole object. */
    readonly findings: readonly { readonly path: string; readonly field: string; readonly message: string }[];
  })[];
}

export interface LiveObjectSummary {
  readonly object: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface Progress {
  readonly done: number;
  readonly total: number;
  readonly message: string;
}

export interface ServerAnswer {
  readonly message: string;
  readonly ok: boolean;
}
