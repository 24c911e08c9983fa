import { expect, test } from "vitest";
import { fullMessage } from "../../../server/src/findings/advice/command-line";
import { analysisOf, customSchema, history, partial, withContainer } from "../../support/in-memory";

const limits = (cpu: unknown) => withContainer({ resources: { limits: { cpu } } });
const fieldRef = (extra: object) =>
  withContainer({ env: [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name", ...extra } } }] });

test.each([
  [
    "both parties, both values and the next step",
    "kube-controller-manager:Update:scale",
    partial({ replicas: 10 }),
    partial({ replicas: 2 }),
    /"ci" would set 2, but "kube-controller-manager" \(a HorizontalPodAutoscaler\) owns it with 10\. Remove the field/,
  ],
  [
    "the part of an atomic list that differs",
    "a",
    withContainer({ args: ["x", "y"] }),
    withContainer({ args: ["x", "z"] }),
    /list is atomic.*differs at \[1\] \(file: "z", live: "y"\)/,
  ],
  ["another spelling of a quantity", "a", limits("500m"), limits(0.5), /same amount.*Write "500m"/],
  [
    "a default inside a leaf",
    "a",
    fieldRef({ apiVersion: "v1" }),
    fieldRef({}),
    /only by a default that the server adds: apiVersion \(file: not set, live: "v1"\)/,
  ],
  [
    "an empty placeholder",
    "a",
    withContainer({ args: ["x"] }),
    withContainer({ args: [] }),
    /empty placeholder.*Remove the field/,
  ],
  [
    "the same name as Update and Apply",
    "ci:Update",
    partial({ replicas: 1 }),
    partial({ replicas: 2 }),
    /name is the same.*fieldwise retire deployment\/web ci --into ci -n shop$/,
  ],
  [
    "the line of a long text",
    "a",
    withContainer({ workingDir: "a\nb\n" }),
    withContainer({ workingDir: "a\nc\n" }),
    /its line 2 \(file: "c", live: "b"\)/,
  ],
  [
    "which variable a value belongs to",
    "a",
    withContainer({ env: [{ name: "LOG", value: "a" }] }),
    withContainer({ env: [{ name: "LOG", value: "b" }] }),
    /^env\[name="LOG"\]\.value conflicts/,
  ],
  ["a misspelled field", "a", partial({}), partial({ replica: 1 }), /Did you mean replicas\?/],
  [
    "a number where text belongs",
    "a",
    partial({}),
    partial({}, { labels: { version: 1.5 } }),
    /must be a string, but reads as a number, 1\.5\. Put it in quotes/,
  ],
])("a message names %s", (_name, owner, live, file, message) => {
  expect(
    analysisOf(file, { live: history([[owner, live]]) }).findings.map((found) => fullMessage(found, { cwd: "." })),
  ).toEqual([expect.stringMatching(message)]);
});

test("a message explains stringData without showing it", () => {
  const schema = customSchema({ stringData: { type: "object", additionalProperties: { type: "string" } } });
  const secret = (user: string) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "web" },
    stringData: { user },
  });
  const [{ message }] = analysisOf(secret("planted-1"), {
    schema,
    live: history([["a", secret("planted-2")]], schema),
  }).findings;
  expect(message).toContain("stringData is never stored");
  expect(message).not.toContain("planted");
});
