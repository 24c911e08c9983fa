import { installArgo, startArgo } from "../controllers/argocd";
import { startControlPlane } from "../support/control-plane";
import { controllerManagerProgram, kubernetesPrograms, renderPrograms } from "../support/programs";
import { Sandbox } from "../support/sandbox";
import { generateHistory, type History } from "./history";
import { judge, type Judgement } from "./oracle";
import { play, type Played } from "./player";

export interface Result extends Judgement {
  history: History;
  played?: Played;
}

/** Plays histories on a control plane of their own, because Argo CD waits for the garbage collector. */
export async function runSyncs(
  seed: number,
  indexes: number[],
  parallel: number,
  onResult?: (result: Result) => void,
): Promise<Result[]> {
  const [plane, render] = await Promise.all([startControlPlane(await kubernetesPrograms()), renderPrograms()]);
  const hub = await Sandbox.create(plane, render, "argocd");
  const [left, results] = [[...indexes], [] as Result[]];
  const lane = async () => {
    for (let index; (index = left.shift()) !== undefined;) {
      const history = generateHistory(seed, index);
      const result: Result = await play(hub, await Sandbox.create(plane, render), history).then(
        (played) => ({ history, played, ...judge(played) }),
        (error) => ({ history, disagreements: [`It could not be played: ${error.message}`], counts: [] }),
      );
      results.push(result);
      onResult?.(result);
    }
  };
  try {
    await installArgo(hub);
    plane.startControllers(await controllerManagerProgram(), "garbagecollector,pvc-protection");
    await startArgo(hub, { isAlone: true });
    await Promise.all(Array.from({ length: parallel }, lane));
    return results;
  } finally {
    await hub.close();
    await plane.stop();
  }
}

export function describeResult({ history: { index, edits, handEdits }, disagreements }: Result): string {
  return [`History ${index}: ${[...handEdits, ...edits].join("; ")}`, ...disagreements].join("\n  ");
}
