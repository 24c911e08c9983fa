// The errors of helm and kustomize quote the text that they stumble over, which may be a Secret's value. So a word of
// such an error is passed on only if it is one of the programs' own, or a name that the source is known to hold.
import { HIDDEN } from "../base/wording";

const PROGRAM_WORDS = new Set(
  `a above accumulate accumulating accumulation add additional after alias all allow allowed already an anchor and
  annotation any api apiversion apply archive are args argument array as associated at attempting bad base base64
  be because been before begin behavior below block bool boolean boundary build builtin but by byte bytes call
  calling can can't cannot change character chart charts check checking clone coalesce.go collection command
  comment component config configmap configmapgenerator configuration conflict constraint contain contains content
  context convert converting could couldn't current cycle data debug decode decoding define defined denied
  dependencies dependency deprecated destination detected did directory do doc document does doesn't don't
  duplicate during each edit either element else empty enable encoding end entry env eof err error errors escape
  evalsymlink evaluate evaluating exactly exceeded executing execution exist exists exit expected failed failure
  fetch field fields file files find fix flag float64 folder following for format found from function generate
  generator generators get git given go got gotpl has have helm id illegal implicit in include incompatible
  indentation index indicator input install installed instead int int64 integer interface into invalid is it item
  iterate its json key keys kind known kubernetes kubeversion kustomization kustomization.yaml kustomize label
  length library line list literal load loading lstat make malformed malformedyamlerror many map mapping marshal
  match matches maximum may meet merge merging metadata metadata.name minimum missing more multiple must name
  named namespace need needs next nil no node nogrp non none nons not null number object occurred of on one only
  open operand operation operator or out output over overwrite pairs parse parsing patch patches path pattern
  permission plain please pointer possible properties property quoted range read reading recursed recursive
  referenced registered release remove render rendering replace replacement repo repository required requires
  resolve resource resources restriction root run s scalar scanning schema secret secretgenerator security
  selector sequence set should skipped slice sm source sources specifications specified start status strategic
  stream string struct such supported tab table target template templates than that the this to token too tpl
  transformer trouble type types unable unclosed undefined unexpected unique unknown unmarshal unmarshaling
  unmarshalling unrecognized unsupported unterminated update upgrade url use used using utf8 v1 valid validate validating
  validation value values variable version violates want warning was were when where which while with within
  without wrong yaml you your`.split(/\s+/),
);

const WORD = /(?:[^\s"'`,:;=/\\()[\]{}<>]|(?<=n)'(?=t\b))+/g;
const FILE_NAME = /^[\w.-]+\.(ya?ml|json|tpl|txt|env|tgz)$/;
const TEMPLATE_FIELD = /^\$?\.(Values|Release|Chart|Capabilities|Files|Template)(\.\w+)*$/;
const BEFORE_POSITION = /(\bline |\bcolumn |\.(ya?ml|tpl|txt):(\d+:)?)$/;
/** After these words, Go's templates name a field or function of the template's code. */
const BEFORE_CODE = /(evaluating interface \{\}|evaluate field |function ")$/;
/** Helm 3 says this of the empty kubeconfig that it is given. */
const KUBECONFIG_WARNING = /^WARNING: Kubernetes configuration file .*/gm;
const HIDDEN_RUN = /\0(?:[^\p{L}\p{N}]*\0)*/gu;

/** A program's error output on one line, with every word hidden that is not known to be safe. */
export function safeErrorText(output: string, safeTexts: readonly string[]): string {
  const known = new Set(
    safeTexts.flatMap((text) => text.match(WORD) ?? []).flatMap((word) => [word, ...word.split(".")]),
  );
  const said = output
    .replace(KUBECONFIG_WARNING, "")
    .trim()
    .replace(/\s*\n\s*/g, " ");
  const isSafe = (word: string, offset: number): boolean => {
    const bare = word.replace(/^--?|[.?!]$/g, "");
    if (bare === "" || known.has(word) || known.has(bare) || PROGRAM_WORDS.has(bare.toLowerCase())) return true;
    // kustomize names an object as Kind.version.group/name.namespace.
    if (bare.includes(".") && bare.split(".").every((part) => part === "" || known.has(part))) return true;
    const before = said.slice(Math.max(offset - 30, 0), offset);
    if (/^\d+$/.test(word)) return BEFORE_POSITION.test(before);
    return FILE_NAME.test(bare) || TEMPLATE_FIELD.test(word) || BEFORE_CODE.test(before);
  };
  const marked = said.replace(WORD, (word, offset: number) => (isSafe(word, offset) ? word : "\0"));
  if (!marked.includes("\0")) return said;
  const remedy = "Words that may quote a Secret are hidden. Run the program in a terminal to see them.";
  return `${marked.replace(HIDDEN_RUN, HIDDEN).replace(/\.$/, "")}. ${remedy}`;
}
