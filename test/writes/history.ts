import fc from "fast-check";
import type { Interference, Kind } from "./kinds";
import type { Deployer } from "./kubectl";

export type Step =
  /** The file changes, and Fieldwise applies it, taking over whatever conflicts. */
  | { verb: "apply"; file: any }
  /** The file changes, and the usual deployer runs. */
  | { verb: "deploy"; file: any }
  /** The pipeline changes its flags, and runs. */
  | { verb: "switch"; deployer: Deployer }
  | { verb: "interfere"; how: Interference }
  /** `choice` picks among the fixes, fields or managers that there are at that point. */
  | { verb: "fix-text" | "release"; choice: number }
  | { verb: "retire"; choice: number; intoDeployer: boolean }
  | { verb: "migrate"; manager: string };

export interface History {
  type: string;
  deployer: Deployer;
  steps: Step[];
}

const CLIENT_SIDE: Deployer = { manager: "kubectl-client-side-apply", mode: "client-side" };
const deployers = fc.oneof(
  { weight: 4, arbitrary: fc.constant(CLIENT_SIDE) },
  {
    weight: 4,
    arbitrary: fc.constantFrom<Deployer>(
      { manager: "ci", mode: "client-side" },
      { manager: "kubectl", mode: "client-side" },
      { manager: "ci", mode: "server-side" },
      { manager: "kubectl", mode: "server-side" },
    ),
  },
);

function step<Fields extends object>(verb: Step["verb"], model: { [Key in keyof Fields]: fc.Arbitrary<Fields[Key]> }) {
  return fc.record(model).map((fields) => ({ verb, ...fields }) as unknown as Step);
}

/** Every history starts by creating the object, and ends with an Apply. */
export function historiesOf({ type, files, interferences }: Kind): fc.Arbitrary<History> {
  const choice = fc.nat(30);
  const apply = step("apply", { file: files });
  const deploy = step("deploy", { file: files });
  const interfere = step("interfere", { how: interferences });
  const rounds = fc.oneof(
    { weight: 2, arbitrary: fc.tuple(apply) },
    { weight: 1, arbitrary: fc.tuple(deploy) },
    { weight: 4, arbitrary: fc.tuple(interfere) },
    { weight: 1, arbitrary: fc.tuple(step("switch", { deployer: deployers })) },
    { weight: 2, arbitrary: fc.tuple(interfere, step("fix-text", { choice })) },
    { weight: 1, arbitrary: fc.tuple(step("release", { choice })) },
    { weight: 1, arbitrary: fc.tuple(interfere, step("retire", { choice, intoDeployer: fc.boolean() })) },
    { weight: 1, arbitrary: fc.tuple(step("migrate", { manager: fc.constantFrom("ci", "kubectl") })) },
  );
  return fc
    .tuple(deployers, fc.oneof(deploy, deploy, apply), fc.array(rounds, { maxLength: 4 }), apply)
    .map(([deployer, first, middle, last]) => ({ type, deployer, steps: [first, ...middle.flat(), last] }));
}
