// A source as `.fieldwise.yaml` or the `sources` setting declares it.
import type { Pointer } from "../base/json";
import type { Files } from "../system/files";
import type { Source, Statement } from "./source";
import type { Unchecked } from "./unchecked";

export const CONFIG_NAME = ".fieldwise.yaml";

/** One item of `sources`. Its paths are absolute. */
export interface Declaration {
  /** The key that holds its path. */
  readonly kind: string;
  readonly path: string;
  readonly statement: Statement;
  readonly release: string;
  readonly values: readonly string[];
  readonly set: readonly string[];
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
  readonly keys?: readonly ("release" | "values" | "set")[];
  /** Its path is known to exist. */
  faultsOf?(declaration: Declaration, disk: Files): Fault[];
  /** Absent for a controller, whose declaration only says where the search for its definitions starts. */
  sourceOf?(declaration: Declaration, namespace: string, disk: Files, parts: PartsOfSources): Source;
  /** Whether its files are read as they stand, unsaved text included. */
  readonly isPlain?: true;
}
