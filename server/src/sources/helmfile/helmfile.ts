import { resolve } from "node:path";
import { listOf } from "../../base/wording";
import { sha256 } from "../../system/digest";
import { withRealPaths } from "../../system/files";
import { displayPath, pathKey, shownPath } from "../../system/paths";
import { SourceError } from "../program";
import type { Source } from "../source";
import type { SourceKind } from "../source-kind";
import { gapSource, sourceOfParts } from "../source-parts";
import type { HelmfileFlags } from "./flags";
import { SwitchedOff, type Helmfile } from "./program";
import { releasesOf } from "./releases";
import { stateFilesAt, USUAL_NAMES } from "./state-files";

export const HELMFILE: SourceKind<HelmfileFlags> = {
  key: "helmfile",
  markerNames: [],
  declared: {
    keys: ["environment", "selector", "deployTime"],
    faultsOf: ({ deployTime }) =>
      deployTime.some((name) => /^(HELM|PATH$|LD_|DYLD_|KUBE)|\W/i.test(name))
        ? [
            {
              pointer: ["deployTime"],
              problem: 'Each item of "deployTime" must be the name of a variable that the templates read.',
            },
          ]
        : [],
    sourceOf({ path, environment, selector, deployTime, statement }, _namespace, disk) {
      const flags = [
        ...(environment === undefined ? [] : [`--environment=${environment}`]),
        ...selector.map((one) => `--selector=${one}`),
        ...namespaceFlags(statement.namespace),
      ];
      return helmfileSource({ disk, path, flags, deployTime, isConfined: true });
    },
  },
  usage: { flag: "--helmfile", argument: "FILE" },
  flags: [
    {
      syntax: "--helmfile <file>",
      description:
        "predict helmfile sync, and run the helmfile as it is; takes helmfile's -e ENVIRONMENT and -l SELECTOR",
    },
  ],
  fromFlags({ helmfile, helmfileFlags = [], namespace }, _namespace, disk): Source[] {
    if (helmfile === undefined) return [];
    const names = helmfile === "" ? USUAL_NAMES : [helmfile];
    const path = names.map((name) => resolve(name)).find((one) => disk.stat(one));
    if (path === undefined) throw new SourceError(`There is no helmfile at ${listOf(names)}. Check the path.`);
    const flags = [...helmfileFlags, ...namespaceFlags(namespace)];
    return [helmfileSource({ disk, path, flags, deployTime: [], isConfined: false })];
  },
};

function namespaceFlags(namespace: string | undefined): string[] {
  return namespace === undefined ? [] : [`--namespace=${namespace}`];
}

function helmfileSource(helmfile: Helmfile): Source {
  const { disk, path, flags, deployTime } = helmfile;
  const outward = {
    id: `helmfile ${pathKey(path)} ${sha256(JSON.stringify([flags, deployTime]))}`,
    noun: "helmfile",
    path,
    label: (cwd: string) => displayPath(path, cwd),
    files: () => withRealPaths(disk, stateFilesAt(disk, path)),
  };
  return sourceOfParts(outward, (search) =>
    releasesOf(helmfile, search).catch((error: unknown) => {
      if (!(error instanceof SwitchedOff)) throw error;
      return [gapSource(outward, { cause: "setting", what: `the helmfile ${shownPath(path)}`, reason: error.message })];
    }),
  );
}
