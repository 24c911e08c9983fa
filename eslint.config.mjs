import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

// Each folder of server/src may import only those before it.
const LAYERS = [
  "base",
  "fields",
  "predict",
  "manifest",
  "managers",
  "system",
  "cluster",
  "sources",
  "repository",
  "findings",
  "check",
  "inventory",
  "operations",
  "workspace",
  "features",
  "lsp",
  "cli",
];
const PURE = ["base", "fields", "predict", "manifest", "managers", "findings"];

const USE_CLOCK = "Take the time from a Clock, so that a test can replace it.";
// The folders of sources/ that each hold one deployer. The rest of the server sees them only through the registry.
const SOURCE_KINDS = ["files", "kubectl", "kustomize", "helm", "helmfile", "gitops"];

function restrictionsFor(layer) {
  const later = LAYERS.slice(LAYERS.indexOf(layer) + 1);
  return [
    later.length > 0 && {
      regex: `^(\\.\\./)+(${later.join("|")})/`,
      message: `${layer}/ may import only the layers before it.`,
    },
    { regex: "/client/", message: "The server does not know the extension." },
    layer !== "sources" && {
      regex: `/sources/(${SOURCE_KINDS.join("|")})/`,
      message: "Outside sources/, use the Source interface and the registry, whatever kind a source is.",
    },
    PURE.includes(layer) && { regex: "^node:", message: `${layer}/ is pure: values in, values out.` },
    layer === "findings" && {
      regex: "/(system|cluster|sources|repository)/",
      allowTypeImports: true,
      message: "findings/ is pure, so it takes only types from the layers that do I/O.",
    },
    layer !== "cluster" && {
      regex: "^node:(https?2?|net|tls)$|^@kubernetes/",
      message: "Only cluster/ touches the network.",
    },
    layer !== "system" && {
      regex: "^(node:)?(fs|fs/promises|child_process)$|^cross-spawn$",
      message: "Only system/ touches the disk or starts a program.",
    },
    layer !== "lsp" && { regex: "^vscode", message: "Only lsp/ speaks LSP." },
  ].filter(Boolean);
}

export default defineConfig(
  { ignores: ["dist", ".test-build", ".vscode-test"] },
  js.configs.recommended,
  {
    files: ["**/*.mjs"],
    languageOptions: { globals: { process: "readonly", console: "readonly" } },
  },
  {
    files: ["test/**/*.ts", "bench/**/*.ts", "scripts/**/*.ts", "*.ts"],
    extends: [tseslint.configs.recommended],
    rules: { "@typescript-eslint/no-explicit-any": "off" },
  },
  {
    files: ["client/src/**/*.ts", "server/src/**/*.ts"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  ...LAYERS.map((layer) => ({
    files: [`server/src/${layer}/**/*.ts`],
    rules: { "no-restricted-imports": ["error", { patterns: restrictionsFor(layer) }] },
  })),
  {
    files: ["server/src/{repository,findings,check,inventory,operations,workspace,features,lsp}/**/*.ts"],
    rules: {
      "no-restricted-globals": [
        "error",
        ...["setTimeout", "setInterval"].map((name) => ({ name, message: USE_CLOCK })),
      ],
      "no-restricted-properties": ["error", { object: "Date", property: "now", message: USE_CLOCK }],
    },
  },
  {
    files: ["client/src/**/*.ts"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            { regex: "/server/src/(?!lsp/messages$)", message: "The extension imports only the message declarations." },
          ],
        },
      ],
    },
  },
);
