// Holds Fieldwise against a real API server on manifests of your choice: npm run try-manifests -- FILE...
import { deepStrictEqual, ok } from "node:assert";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parseAllDocuments } from "yaml";
import { splitDocuments } from "../server/src/manifest/split";
import { startControlPlane } from "../test/support/control-plane";
import { kubernetesPrograms } from "../test/support/programs";
import { briefly, lineOf, Sandbox } from "../test/support/sandbox";
import { readsQuickly } from "../test/support/yaml-agreement";

/** The same objects with another image in every container, and another value for their first label. */
function edited(objects: any[]): any[] {
  const copies = JSON.parse(JSON.stringify(objects), (key, value) =>
    key === "image" && typeof value === "string" ? "example.com/edited:1" : value,
  );
  for (const { metadata } of copies)
    metadata.labels = { ...metadata.labels, [Object.keys(metadata.labels ?? {})[0] ?? "added"]: "edited" };
  return copies;
}

async function conflictsOnServer(box: Sandbox, object: any): Promise<string[]> {
  const { body } = await box.api.send(
    "PATCH",
    `${await box.urlOf(object)}?dryRun=All&fieldManager=other`,
    object,
    "apply",
  );
  const causes: any[] = body.details?.causes ?? [];
  return causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ field, message }) => `conflict ${field} ${/"(.*?)"/.exec(message)![1]}`)
    .sort();
}

/** After a scale and a new image, the file must show those two lines and no other. */
async function changeByHand(box: Sandbox, file: string, objects: any[]): Promise<string[]> {
  const deployments = objects.filter(({ kind }) => kind === "Deployment");
  const scaled = deployments.find(({ spec }) => spec.replicas !== undefined);
  const [first] = deployments;
  const scope = ({ metadata }: any) => `deployment/${metadata.name} -n ${metadata.namespace ?? box.namespace}`;
  const [{ name, image }] = first.spec.template.spec.containers;
  await box.kubectl(`scale ${scope(scaled ?? first)} --replicas=7`);
  await box.kubectl(`set image ${scope(first)} ${name}=example.com/hotfix:1`);
  const lines = (await box.check(`${file} --field-manager ci`)).findings.map((found) => lineOf(box, found));
  const wanted = [`image: ${image}`, ...(scaled ? [`replicas: ${scaled.spec.replicas}`] : [])];
  deepStrictEqual(lines.map((line) => line.replace(/^\S+ (- )?/, "")).sort(), wanted);
  return lines.map((line) => line.split(" ")[0]);
}

async function expectUnchanged(box: Sandbox, file: string, flags: string): Promise<void> {
  const { code, brief, verdicts } = await box.check(`${file} --field-manager ci --context viewer ${flags}`.trim());
  deepStrictEqual([code, brief, new Set(verdicts)], [0, [], new Set(["unchanged"])]);
}

/** On a server of its own, since the objects have fixed names. */
async function tryClientSide(path: string): Promise<string> {
  const own = await startControlPlane(await kubernetesPrograms());
  try {
    const box = await Sandbox.create(own);
    const objects = parseAllDocuments(readFileSync(path, "utf8")).flatMap((document) => document.toJS() ?? []);
    // kubectl itself cannot apply an object client-side if its copy does not fit into an annotation.
    const fitting = objects.filter((object) => JSON.stringify(object).length < 256 * 1024);
    await box.kubectl(`apply --field-manager=ci -f ${box.write("all.yaml", ...fitting)}`);
    await expectUnchanged(box, "all.yaml", "--client-side");
    return `${fitting.length} unchanged client-side`;
  } finally {
    await own.stop();
  }
}

const plane = await startControlPlane(await kubernetesPrograms());
try {
  for (const path of process.argv.slice(2)) {
    const box = await Sandbox.create(plane);
    const file = box.write(basename(path), readFileSync(path));
    const objects = parseAllDocuments(box.read(file)).flatMap((document) => document.toJS() ?? []);
    const documents = splitDocuments(box.read(file));
    const quick = documents.filter(({ text }) => readsQuickly(text));
    await box.kubectl(`apply --server-side --field-manager=ci -f ${file}`);
    await expectUnchanged(box, file, "");
    const clientSide = await tryClientSide(path);

    const changed = edited(objects);
    const live = await box.check(`${box.write("edited.yaml", ...changed)} --field-manager other --context viewer`);
    const predicted = live.report.objects.map(({ findings }: any) => findings.map(briefly).sort());
    deepStrictEqual(predicted, await Promise.all(changed.map((object) => conflictsOnServer(box, object))));
    ok(live.findings.length > 0);

    box.write("snapshot.json", (await box.fieldwise("snapshot edited.yaml --context viewer")).stdout);
    const offline = await box.fieldwise("check edited.yaml --field-manager other --snapshot snapshot.json -o json", {
      env: { KUBECONFIG: "/nowhere" },
    });
    deepStrictEqual(JSON.parse(offline.stdout).objects, live.report.objects);

    const byHand = objects.some(({ kind }) => kind === "Deployment") ? await changeByHand(box, file, objects) : [];
    console.log(
      `${file}: ${objects.length} objects unchanged for their applier, and ${clientSide}; ${live.findings.length} conflicts for another, as on the server and from a snapshot; changed by hand: ${byHand.join(", ") || "nothing"}; both YAML readers agree on the ${quick.length} of ${documents.length} documents that the quick one takes`,
    );
  }
} finally {
  await plane.stop();
}
