// Puts the pictures that the editor tests took into the docs.
import { cpSync } from "node:fs";

for (const name of ["conflict", "plan", "ownership", "question", "overlay", "flux", "cluster", "contested"])
  cpSync(`.test-build/screenshots/${name}.png`, `docs/images/${name}.png`);
