import { duration } from "./measure";

export function row(work: string, measured: string, target = "", met?: boolean): void {
  console.log(`| ${work} | ${measured} | ${target} | ${met === undefined ? "" : met ? "met" : "MISSED"} |`);
  if (met === false) process.exitCode = 1;
}

export function faster(ours: number, theirs: number): string {
  return `${duration(ours)} against ${duration(theirs)}: ${(theirs / ours).toFixed(1)}× faster`;
}
