import { expect } from "vitest";
import { liveDefinition } from "../../../server/src/sources/gitops/definition";
import { kustomizationSource } from "../../../server/src/sources/gitops/flux/kustomization";
import { SourceError } from "../../../server/src/sources/program";
import { fluxBuild } from "../../controllers/flux";
import { generateCase } from "../../controllers/generated-kustomization";
import { catalogOf, OFFLINE } from "../../support/catalog";
import { fluxTest } from "../../support/fixtures";
import { contentsOf, temporaryFolder, writeFiles } from "../../support/process";
import { Dice } from "../../upgrades/dice";

const SEED = process.env.FLUX_SEED ?? "1";
const RUNS = Number(process.env.FLUX_RUNS ?? 60);
const byIdentity = (objects: any[]) =>
  objects.toSorted((a, b) => `${a.kind} ${a.metadata.name}`.localeCompare(`${b.kind} ${b.metadata.name}`));

fluxTest(
  "generated Kustomizations build to the same objects as with flux build",
  { timeout: 240_000 + RUNS * 2000 },
  async ({ box }) => {
    let [objects, refused] = [0, 0];
    for (let run = 0; run < RUNS; run++) {
      const { files, owner } = generateCase(new Dice(`${SEED} ${run}`));
      const [root, copy] = [temporaryFolder(box.home), temporaryFolder(box.home)];
      for (const folder of [root, copy]) writeFiles(folder, files);
      const source = kustomizationSource({
        definition: liveDefinition(owner),
        folder: `${root}/app`,
        catalog: catalogOf(root),
        hub: OFFLINE,
      });
      const [theirs, ours] = await Promise.all([
        fluxBuild(box, owner, copy).then(byIdentity, () => "refused"),
        source.build(OFFLINE, { paths: {}, env: box.env }).then(
          ({ definitions }) => byIdentity(definitions!.map(({ value }) => value)),
          (error) => (error instanceof SourceError ? "refused" : Promise.reject(error)),
        ),
      ]);
      expect.soft(ours, `seed ${SEED}, run ${run}: ${JSON.stringify({ owner, files })}`).toEqual(theirs);
      expect(contentsOf(root)).toEqual(files);
      if (theirs === "refused") refused++;
      else objects += theirs.length;
    }
    console.log(`${RUNS} Kustomizations: ${objects} objects compared, and ${refused} builds that flux refuses.`);
    expect(refused).toBeLessThan(RUNS / 3);
  },
);
