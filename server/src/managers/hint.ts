/** Something to do in Fieldwise itself. The terminal words it as a flag or command, and an editor as a button or setting. */
export type Action =
  | "take-over"
  | "confirm"
  | "migrate"
  | "infer-deployer"
  | "show-owners"
  | "show-diff"
  | "apply-unforced"
  | "choose-other-heir"
  | "choose-no-heir"
  | "find-path";

/** Sentences that name actions. Each front end puts its own words for those between the texts. */
export type Hint = readonly (string | { readonly action: Action })[];
