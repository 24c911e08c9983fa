// What a front end asks of the workspace, and the answers that it gets. They are part of the public protocol.
import type { FileRange } from "../workspace/places";
import type { ApplyModeSetting } from "../workspace/settings";

export interface Status {
  readonly state: "clean" | "problems" | "warnings" | "unknown" | "loading" | "waiting";
  readonly context: string;
  /** The context's name for where there is little room. */
  readonly shortContext: string;
  /** The manager, with its mode unless that is plain server-side. */
  readonly applier: string;
  /** Whether "Predict as…" chose the applier. */
  readonly isOverride: boolean;
  readonly summary: string;
  /** The overlay or release that the file is checked through. */
  readonly source?: string;
  readonly sourceChoices: readonly string[];
  readonly details: readonly string[];
  readonly canApply: boolean;
  /** Whether the cluster says that the user may not write these objects. */
  readonly isReadOnly: boolean;
}

/** Where the answers for a file come from. */
export interface ContextSummary {
  /** Changes with the context, and with the default namespace. */
  readonly id: string;
  readonly name: string;
  readonly shortName: string;
  /** Set where a snapshot stands in for the cluster: that of the settings, or the walkthrough's. */
  readonly snapshot?: "setting" | "example";
}

export type Operation =
  | { readonly verb: "apply"; readonly force?: readonly string[] }
  | { readonly verb: "diff" }
  | { readonly verb: "migrate" }
  /** Puts back the values that the last apply has changed. It takes no target. */
  | { readonly verb: "undo" }
  | { readonly verb: "release"; readonly field: string; readonly thenRemove?: boolean; readonly manager?: string }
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
  /** The `id` of the context that it was made in. */
  readonly contextId: string;
  readonly before: string;
  readonly after: string;
  readonly question: string;
  readonly button: string;
  readonly details: readonly string[];
  /** False only for a clean update to a server, and under a name, that were already approved in this window. */
  readonly mustAsk: boolean;
  /** For a protected context: its name, which must be typed. */
  readonly mustType?: string;
  /** For a write to several objects. */
  readonly plan?: PlanSummary;
}

/** What a deploy or a write does, as the rows of a view. */
export interface PlanSummary {
  readonly kind: "plan";
  /** The `id` of the context that it was made in. */
  readonly contextId: string;
  readonly shortContext: string;
  readonly summary: string;
  readonly rows: readonly PlanRow[];
}

export interface PlanRow {
  /** That of the same row in the terminal, the severity of a finding, or what else the row is. */
  readonly sign: "+" | "-" | "~" | "!" | "?" | " " | "error" | "warning" | "information" | "source" | "note";
  readonly label: string;
  readonly description?: string;
  readonly tooltip?: string;
  readonly target?: PlanTarget;
  readonly rows?: readonly PlanRow[];
}

/** A line, a diff, or the live object that is to be deleted. The lines of a range count from 1. */
export type PlanTarget = FileRange | Pick<Preview, "title" | "before" | "after"> | LiveObjectSummary;

export interface FolderSources {
  readonly kind: "sources";
  readonly hasPlainFiles: boolean;
  /** `uri` is a file through which the source is applied. */
  readonly sources: readonly { readonly label: string; readonly noun: string; readonly uri: string }[];
}

export interface Refused {
  readonly kind: "refused";
  readonly message: string;
  /** The command line that the message advises, for the user to copy. */
  readonly command?: string;
  /** The conflicts that stand in the way, each with the text that forces it. */
  readonly conflicts?: readonly {
    readonly force: string;
    readonly path: string;
    readonly label: string;
    readonly description: string;
  }[];
  /** Every reason for refusing a write. The message gives only the first. */
  readonly reasons?: readonly string[];
  /** Whether those are also diagnostics, each on its line. */
  readonly isInProblems?: boolean;
}

export interface WriteAccount {
  readonly outcome: "done" | "changed" | "stopped";
  readonly message: string;
  /** One line for each object: what was and was not written. */
  readonly account: readonly string[];
  /** How many objects were written. */
  readonly written: number;
  /** With the outcome `changed`: a sentence that says what happened to which object. */
  readonly meanwhile?: string;
  /** What was written, if anything was. */
  readonly plan?: PlanSummary;
  readonly canUndo?: boolean;
}

export interface ObjectSummary {
  readonly object: string;
  /** The key for its live document. It leaves out a namespace that is only the default, which a switch may change. */
  readonly liveObject: string;
  readonly kind: string;
  readonly name: string;
  /** Absent where the object follows the default namespace. */
  readonly namespace?: string;
  /** Its kind, with its namespace where only that tells it from another object of the file. */
  readonly qualifier: string;
  readonly label: string;
  readonly description: string;
  readonly manager: string;
  /** The verdict in a few words. */
  readonly summary: string;
  readonly verdict: string;
  readonly state: Status["state"];
}

export interface ManagerSummary {
  readonly manager: string;
  readonly label: string;
  readonly description: string;
  /** Such as "5 minutes ago". Absent where the server recorded no time. */
  readonly lastWrite?: string;
  readonly fields: readonly {
    readonly path: string;
    /** The field's own name first. Absent for the key of a list item that the item's other fields already name. */
    readonly label?: string;
    readonly pointer: readonly (string | number)[];
    readonly inFile: boolean;
    readonly value: string;
  }[];
}

/** Lines (from 0) whose fields all have the same owners. */
export interface OwnedLines {
  readonly firstLine: number;
  readonly lastLine: number;
  readonly managers: readonly string[];
}

/** A live object by its key. `from` is the URI of the file whose cluster is meant, or empty for the current context. */
export interface LiveTarget {
  readonly object: string;
  readonly from: string;
}

export interface LiveDocument {
  /** YAML, below comments that name the object and its context. */
  readonly text: string;
  readonly owners: readonly (OwnedLines & { readonly label: string; readonly details: readonly string[] })[];
}

/** What a picker may offer. */
export interface Choices {
  readonly kind: "choices";
  readonly items: readonly Choice[];
  /** For "Predict as…": whether the manager can be chosen at all, and the modes that can. */
  readonly takesName?: boolean;
  readonly modes?: readonly ApplyModeSetting[];
}

export interface Choice {
  readonly value: string;
  readonly label: string;
  readonly description?: string;
  readonly detail?: string;
  /** For a manager to retire: who can inherit its fields. Null stands for nobody. */
  readonly heirs?: readonly (string | null)[];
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
  readonly shortContext: string;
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
  /** The types that a scan does not read, and why. */
  readonly leftOut: { readonly what: string; readonly reason: string };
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
  /** Why the user may not run the remedy. */
  readonly whyReadOnly?: string;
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

export interface ServerAnswer {
  readonly message: string;
  readonly ok: boolean;
}

/** What `fieldwise init` would write. */
export interface ProposedSources {
  readonly kind: "proposal";
  readonly uri: string;
  readonly context: string;
  /** The whole file. */
  readonly before: string;
  readonly after: string;
  /** Only what is new, or nothing. */
  readonly added: string;
}
