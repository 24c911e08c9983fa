import type { Source, Unchecked } from "./source";

/** A source of the repository, with how it came to be one. */
export interface FoundSource {
  /** `files`, `kustomize`, `helm`, `flux`, `flux-helm` or `argocd`. */
  readonly kind: string;
  readonly name: string;
  readonly source: Source;
  /** A sentence that says why it is checked. */
  readonly why: string;
}

/** Something in the repository that is deployed, but cannot be checked from here. */
export interface LeftOut extends Unchecked {
  /** Its files and folders. Taken as plain files or as an overlay, they would give false findings. */
  readonly paths: readonly string[];
  /** For definitions that this cluster does not run: their files. */
  readonly definedIn?: readonly string[];
  /** Set where it may bear on any file. */
  readonly concernsAll?: true;
  /** Set where it may well be deployed to this cluster, so that a check without it proves little. */
  readonly isFailure?: true;
}
