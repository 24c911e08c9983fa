// Each release of a cluster, as if its stored manifest were deployed again. This shows what a change of mode alone does.
import { quoted } from "../../base/wording";
import { attempt, ClusterError } from "../../cluster/failure";
import { SourceError } from "../program";
import type { Source } from "../source";
import { sourceFileOf } from "../source-file";
import { gapSource, sourceOfParts } from "../source-parts";
import { placeOfSite } from "../trace/site";
import { uncheckedFrom } from "../unchecked";
import { currentEntries, RecordStore, type RevisionEntry } from "./record/record";
import { releaseSource } from "./release";
import { buildStored } from "./render/build-release";
import type { Upgrade } from "./upgrade";

type Mode = Pick<Upgrade, "disk" | "serverSide" | "forceConflicts">;

/** With no namespace, the releases of the whole cluster. */
export function storedReleases(namespace: string | undefined, mode: Mode): Source {
  const where = namespace === undefined ? "all namespaces" : `namespace ${quoted(namespace)}`;
  const whole = {
    id: `releases in ${where}`,
    noun: "release",
    path: process.cwd(),
    label: () => `Helm in ${where}`,
    files: () => [],
  };
  return sourceOfParts(whole, async ({ reader, tools }) => {
    const store = RecordStore.open(reader, tools.env);
    const entries = typeof store === "string" ? store : await attempt(store.entries(namespace));
    const what = `the releases in ${where}`;
    if (typeof entries === "string") return [gapSource(whole, { cause: "helm-record", what, reason: entries })];
    if (entries instanceof ClusterError) return [gapSource(whole, uncheckedFrom(entries, what))];
    const releases = currentEntries(entries).map((entry) => storedRelease(entry, mode));
    if (releases.length === 0)
      throw new SourceError(`Helm has no release in ${where}. Choose a namespace with -n, or all with -A.`);
    return releases.sort((a, b) => a.deployId.localeCompare(b.deployId));
  });
}

const NO_CHART = "Only the release's record is checked, so there is no file to change.";

function storedRelease({ release, namespace }: RevisionEntry, mode: Mode): Source {
  const name = `${namespace}/${release}`;
  const file = sourceFileOf(name, "");
  const place = placeOfSite({ file, span: { start: 0, end: 0 }, role: { label: "the release" } });
  const upgrade: Upgrade = { ...mode, chart: name, fetchFlags: [], release, namespace, values: [], place };
  const source: Source = {
    ...releaseSource(upgrade, true),
    writePolicy: { kind: "deployer-only", reason: NO_CHART, buttonTitle: "How to Deploy", command: undefined },
    build: (reader, tools) => buildStored(upgrade, reader, tools, (deployer) => ({ ...source, deployer })),
  };
  return source;
}
