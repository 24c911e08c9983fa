// Prints the plan for the example. It needs no cluster.
import { spawnSync } from "node:child_process";

const args = ["plan", "examples/web.yaml", "--snapshot", "examples/snapshot.json"];
console.log(
  "A pipeline deployed 2 replicas, and an autoscaler has since scaled to 10. The file now has a new image.\n",
);
console.log(`$ fieldwise ${args.join(" ")}`);
const { status } = spawnSync(process.execPath, ["dist/cli.js", ...args], { stdio: "inherit" });
// Exit code 1 is the conflict that the example is about; anything else means that something went wrong.
if (status === 1) console.log("\nfieldwise exited with 1, which would stop a pipeline before the deploy.");
else process.exitCode = 2;
