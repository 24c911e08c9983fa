// A source as `.fieldwise.yaml` or the `sources` setting declares it.
import type { Pointer } from "../base/json";
import type { Files } from "../system/files";
import type { Source, Statement } from "./source";
import type { Place } from "./trace/rendering";
import type { Unchecked } from "./unchecked";

export const CONFIG_NAME = ".fieldwise.yaml";

/** One item of `sources`. Its paths are absolute. */
export interface Declaration {
  /** The key that holds its path. */
  readonly kind: string;
  readonly path: string;
  /** What stands under that key. */
  readonly written: string;
  /** Its line. Undefined in a setting. */
  readonly place?: Place;
  readonly statement: Statement;
  readonly release: string;
  readonly values: readonly string[];
  readonly set: readonly string[];
  readonly deployTime: readonly string[];
  readonly repo?: string;
  readonly version?: string;
  readonly plainHttp?: boolean;
  readonly applyset?: string;
  readonly environment?: string;
  readonly selector: readonly string[];
}

/** A key of a declaration, or an item under one, and what is wrong with it. */
export interface Fault {
  readonly pointer: Pointer;
  /** A sentence, or with `path` the rest of one whose subject is that path. */
  readonly problem: string;
  readonly path?: string;
}

/** A base has the wrong name and a patch is partial, so a part of another source is never taken for a whole object. */
export interface PartsOfSources {
  /** Undefined for a file that stands alone. */
  whyNotAlone(file: string): string | undefined;
  /** The overlays or charts that such a file belongs to. */
  wholesOf(file: string): readonly Unchecked[];
  /** The file that makes a folder another kind of source, if it is one. */
  markerIn(folder: string): string | undefined;
}

export interface DeclarableKind {
  /** The keys that it takes beside those of every declaration. */
  readonly keys?: readonly (keyof Declaration)[];
  /** Whether it names something outside the repository, and so has no path. */
  isRemote?(declaration: Declaration): boolean;
  /** What its deployer's environment says where the declaration is silent. */
  defaultsIn?(env: NodeJS.ProcessEnv): Statement;
  /** Its path is known to exist. */
  faultsOf?(declaration: Declaration, disk: Files): Fault[];
  /** Absent for a controller, whose declaration only says where the search for its definitions starts. */
  sourceOf?(declaration: Declaration, namespace: string, disk: Files, parts: PartsOfSources): Source;
  /** The same rules for a source that was named by its path, and that is a part of the declared one. */
  inherit?(source: Source, declaration: Declaration): Source;
  /** Whether its files are read as they stand. */
  readonly isPlain?: true;
}

/** Whether a message's remedy is a declaration, which each front end offers to write. */
export function asksToDeclare(message: string): boolean {
  return /\bDeclare\b/.test(message) && message.includes(CONFIG_NAME);
}
