// What source-controller makes of a GitRepository. The real git decides which files an ignore rule matches.
import { cpSync, lstatSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { checkout, runIn } from "./replay";

export const SOURCE_API = "source.toolkit.fluxcd.io/v1";
const ALWAYS_LEFT_OUT = [".gitignore", ".gitmodules", ".gitattributes"];
const LEFT_OUT_BY_DEFAULT = [
  ...["jpg", "jpeg", "gif", "png", "wmv", "flv", "tar.gz", "zip"].map((extension) => `*.${extension}`),
  ...[".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml", "cloudbuild.yaml"],
  ...["codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml"],
];

const lastArtifacts = new Map<string, string>();

/** A new folder with the artifact of the live source. The work tree stands for the branch main. */
export async function artifactOf(box: Sandbox, name: string, namespace: string): Promise<string> {
  const source = await box.live({ apiVersion: SOURCE_API, kind: "GitRepository", metadata: { name, namespace } });
  if (!source) return checkout(box);
  const { uid } = source.metadata;
  if (!source.spec.suspend || !lastArtifacts.has(uid)) lastArtifacts.set(uid, await packed(box, source));
  const copy = temporaryFolder(box.home);
  cpSync(lastArtifacts.get(uid)!, copy, { recursive: true });
  return copy;
}

async function packed(box: Sandbox, { metadata, spec }: any): Promise<string> {
  const root = await filesAt(box, spec.ref);
  const names = (readdirSync(root, { recursive: true }) as string[]).filter(
    (one) => !lstatSync(join(root, one)).isDirectory(),
  );
  const { ignore = "", sparseCheckout, include = [] } = spec;
  const own = [
    ignore,
    ...names.filter((one) => one.endsWith(".sourceignore")).map((one) => readFileSync(join(root, one), "utf8")),
  ];
  const hasPattern = own.some((text) => /^[^#\s]/m.test(text));
  writeFileSync(`${root}-defaults`, [...ALWAYS_LEFT_OUT, ...(hasPattern ? [] : LEFT_OUT_BY_DEFAULT)].join("\n"));
  await runIn(box, "git", ["init", "--quiet", "--bare", `${root}.git`]);
  const rules = [
    `--exclude-from=${root}-defaults`,
    "--exclude-per-directory=.sourceignore",
    ...ignore
      .split("\n")
      .filter(Boolean)
      .map((line: string) => `--exclude=${line}`),
  ];
  const kept = (
    await runIn(box, "git", [`--git-dir=${root}.git`, "--work-tree=.", "ls-files", "-z", "--others", ...rules], {
      cwd: root,
    })
  ).split("\0");
  const isCheckedOut = (one: string) =>
    sparseCheckout?.some((folder: string) => one.startsWith(join(folder, "/"))) ?? true;
  const artifact = temporaryFolder(box.home);
  for (const one of kept.filter(Boolean))
    if (isCheckedOut(one) && !lstatSync(join(root, one)).isSymbolicLink()) cpSync(join(root, one), join(artifact, one));
  for (const { repository, fromPath = ".", toPath = repository.name } of include)
    cpSync(join(await artifactOf(box, repository.name, metadata.namespace), fromPath), join(artifact, toPath), {
      recursive: true,
    });
  rmSync(root, { recursive: true });
  return artifact;
}

async function filesAt(box: Sandbox, { commit, name, semver, tag, branch = "master" }: any = {}): Promise<string> {
  if (semver && !commit && !name) throw new Error("The replay does not resolve a range of versions.");
  const revision = commit ?? name ?? tag ?? branch;
  if (revision === "main") return checkout(box);
  const root = temporaryFolder(box.home);
  await runIn(box, "git", ["archive", `--output=${root}.tar`, revision]);
  await runIn(box, "tar", ["-xf", `${root}.tar`], { cwd: root });
  return root;
}
