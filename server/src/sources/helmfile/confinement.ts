// A declared helmfile may come from a pull request, so it must start no program and read no secret store. helmfile has a
// switch for exec and for remote files, but none for hooks or secret stores, and a template can compute any text. So
// helmfile gets a copy in which each template tests its own output before helmfile reads it.
import { basename } from "node:path";
import { parseAllDocuments } from "yaml";
import { tried } from "../../base/errors";
import { arrayAt, isObject, objectAt, parseJson, type JsonObject } from "../../base/json";
import { holdsCredential, isCredentialName } from "../../fields/credentials";
import { OPAQUE } from "../../fields/opaque";
import { isTemplate } from "./state-files";

/** What a declared helmfile cannot have, as the rest of a sentence that starts with "It uses". */
export const SWITCHED_OFF = {
  hooks: "hooks, which run programs",
  binary: "a helm or kustomize program of its own choice",
  chartify: "dependencies or forceNamespace, for which helmfile rebuilds a chart",
  computed: "a template that makes another template",
  outside: "a file outside the repository",
  unread: "a file that is not plain YAML or a template",
} as const;

type Feature = keyof typeof SWITCHED_OFF;

export const REFUSAL = /fieldwise.refuses.([a-z]+)/g;

/** No absolute path is allowed, and the copy lies deeper than this many `..` reach. So no path leads to an untested file. */
export const COPY_DEPTH = 8;
const OUTSIDE = String.raw`"([/\\]|\w:|([^"]*\.\.){${COPY_DEPTH}})`;

/** Each is matched with one view of a document, as JSON. JavaScript and Go have to read these patterns alike. */
const RULES: readonly (readonly [Feature, view: View, pattern: string])[] = [
  ["hooks", "settings", String.raw`"hooks":\[[^\]]`],
  ["binary", "settings", String.raw`"(helm|kustomize)Binary":`],
  ["chartify", "settings", String.raw`"dependencies":\[[^\]]|"forceNamespace":`],
  ["outside", "paths", String.raw`[\[,]${OUTSIDE}`],
  ["outside", "helmfiles", `"path":${OUTSIDE}`],
  // helmfile renders a release's fields again and again. Plain references stay harmless if no text ends in a brace.
  ["computed", "settings", String.raw`Values\.(releases|templates)\b`],
  ["computed", "texts", String.raw`\{[{"@]`],
  ["computed", "settings", String.raw`"valuesTemplate":\[("([^"\\]|\\.)*",)*[^"\]]`],
];

type View = "settings" | "texts" | "paths" | "helmfiles";

const PATH_KEYS = ["bases", "helmfiles", "environments", "values"];
const TEXT = String.raw`"(?:[^"\\]|\\.)*"`;
const REFERENCE = String.raw`\{\{ *\.(Release\.(Name|Namespace|Chart|Version|Labels\.\w+)|Environment\.Name|Namespace|(Environment\.|State)?Values(\.\w+)+) *\}\}`;
/** YAML parsers disagree about where these end a line. */
const ODD_BREAK = "[\0\u0085\u2028\u2029]|\r[^\n]";

const literal = JSON.stringify;
const refusal = (feature: Feature): string => `{{ fail (print "fieldwise-refuses" "-${feature}") }}`;

/** A release's own values are data, and are left out of the tests. */
const TEST_OF_OUTPUT = [
  `{{ if regexMatch ${literal(ODD_BREAK)} $text }}${refusal("unread")}{{ end }}`,
  `{{ range regexSplit "(?m)^---(\\\\s|$)" $text -1 }}{{ $all := fromYaml . }}{{ if kindIs "map" $all }}`,
  `{{ range concat (sprigGet $all "releases" | default list) (sprigGet $all "templates" | default dict | values) }}`,
  `{{ $files := list }}{{ range sprigGet . "values" | default list }}{{ if kindIs "string" . }}`,
  `{{ $files = append $files . }}{{ end }}{{ end }}{{ $_ := set . "values" $files }}{{ end }}`,
  `{{ $settings := mustToJson $all }}{{ $paths := mustToJson (pick $all ${PATH_KEYS.map((key) => literal(key)).join(" ")}) }}`,
  `{{ $helmfiles := mustToJson (pick $all "helmfiles") }}`,
  `{{ $texts := regexReplaceAllLiteral ${literal(REFERENCE)} (regexFindAll ${literal(TEXT)} $settings -1 | join "") "@" }}`,
  ...RULES.map(
    ([feature, view, pattern]) => `{{ if regexMatch ${literal(pattern)} $${view} }}${refusal(feature)}{{ end }}`,
  ),
  "{{ end }}{{ end }}",
].join("");

/** The same test, for a file that is no template. */
function featureOfPlain(text: string): Feature | undefined {
  if (new RegExp(ODD_BREAK).test(text)) return "unread";
  // Most files have no word that a rule looks for, and no escape or tag that could spell one.
  if (!/hooks|Binary|dependencies|forceNamespace|bases|helmfiles|environments|values|[{\\!]/.test(text))
    return undefined;
  const documents = parseAllDocuments(text, { merge: true, schema: "failsafe", logLevel: "silent" });
  if (documents.some(({ errors, warnings }) => errors.length + warnings.length > 0)) return "unread";
  // Through JSON, an alias becomes a copy.
  const values = tried(() => documents.map((document) => parseJson(JSON.stringify(document.toJS() ?? null))));
  return values ? values.filter(isObject).flatMap(featuresOf)[0] : "unread";
}

function featuresOf(all: JsonObject): Feature[] {
  for (const release of [...arrayAt(all, "releases"), ...Object.values(objectAt(all, "templates"))].filter(isObject))
    release.values = arrayAt(release, "values").filter((entry) => typeof entry === "string");
  const settings = JSON.stringify(all);
  const views: Record<View, string> = {
    settings,
    texts: (settings.match(new RegExp(TEXT, "g")) ?? []).join("").replace(new RegExp(REFERENCE, "g"), "@"),
    paths: JSON.stringify(PATH_KEYS.map((key) => all[key] ?? null)),
    helmfiles: JSON.stringify(all.helmfiles ?? null),
  };
  return RULES.flatMap(([feature, view, pattern]) => (new RegExp(pattern).test(views[view]) ? feature : []));
}

/** The template with stand-ins for the functions that read a secret store. */
function withoutSecretStores(template: string): string {
  return template
    .replace(/\bfetchSecretValue\b/g, `printf "${OPAQUE}%.0s"`)
    .replace(/\bexpandSecretRefs\b/g, "deepCopy");
}

/** With `tpl`, a template could spell the name of any function. */
function callsComputedCode(template: string): boolean {
  return /(?<![\w.$])(tpl|getHostByName)\b/.test(template);
}

/** An action that gives the output of a template. As a quoted text, the template cannot reach the actions around it. */
export function outputOfTemplate(template: string, isConfined: boolean): string {
  const isRefused = isConfined && callsComputedCode(template);
  return `tpl ${literal(isRefused ? refusal("computed") : withoutSecretStores(template))} .`;
}

export function confinedHelper(text: string): string {
  // A function that does not exist fails when the file is parsed, with its name in the error.
  if (callsComputedCode(text)) return "{{ fieldwise_refuses_computed }}";
  // With this comment first, the file is no YAML, and so cannot be loaded as a base.
  return `{{/*\n${refusedFile("unread")}*/}}${withoutSecretStores(text)}`;
}

/** helmfile refuses a file in which no line starts with a key. */
const SOME_KEY = "{{/*\nconfined:\n*/}}";

/** What stands for a file in the copy. One that is refused fails only if helmfile loads it. */
export function confined(path: string, text: string): string {
  if (basename(path).endsWith(".tpl")) return confinedHelper(text);
  if (isTemplate(path))
    return (
      SOME_KEY +
      text
        .replaceAll("\r\n", "\n")
        .split("\n---\n")
        .map((part) => `{{ $text := ${outputOfTemplate(part, true)} }}${TEST_OF_OUTPUT}{{ $text }}`)
        .join("\n---\n")
    );
  const feature = path.endsWith(".hcl") ? "unread" : featureOfPlain(text);
  return feature === undefined ? text : refusedFile(feature);
}

export function refusedFile(feature: Feature): string {
  return `refused: *fieldwise-refuses-${feature}\n`;
}

/** Templates can read variables, so those that hold credentials get a stand-in. Helm finds no plugin, such as helm-secrets. */
export function confinedEnvironment(env: NodeJS.ProcessEnv, noPlugins: string): NodeJS.ProcessEnv {
  const entries = Object.entries(env).map(([name, value = ""]) => {
    const isCredential = name !== "PWD" && (isCredentialName(name) || holdsCredential(value));
    return [name, isCredential ? OPAQUE : value] as const;
  });
  return {
    ...Object.fromEntries(entries),
    HELMFILE_DISABLE_INSECURE_FEATURES: "true",
    HELMFILE_RENDER_YAML: "false",
    HELMFILE_GO_YAML_V3: "true",
    HELM_NO_PLUGINS: "1",
    HELM_PLUGINS: noPlugins,
  };
}
