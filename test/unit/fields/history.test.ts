import { describe, expect, test } from "vitest";
import { changesBetween } from "../../../server/src/fields/changes";
import { asOf, isContested, withChanges, type ObjectHistory } from "../../../server/src/fields/history";
import { spell } from "../../../server/src/fields/path";
import { DEPLOYMENT, history, partial, withContainer } from "../../support/in-memory";

type Write = [string, object];
const MINUTE = 60_000;
const replicas = (who: string, amount?: number): Write => [
  who,
  partial(amount ? { replicas: amount } : { paused: true }),
];

/** The history of everything after the first write. Writes are `pause` apart. */
function played(writes: Write[], pause = 1000): ObjectHistory {
  const versions = writes.map((_, at) => history(writes.slice(0, at + 1)));
  return versions
    .slice(1)
    .reduce<ObjectHistory>(
      (seen, after, at) => withChanges(seen, changesBetween(versions[at], after, DEPLOYMENT.type), at * pause, false),
      new Map(),
    );
}

const contestedIn = (seen: ObjectHistory) => [...seen.values()].filter(isContested).map(({ path }) => spell(path));
const FIGHT = [replicas("ci", 2), replicas("hpa", 9), replicas("ci", 2), replicas("hpa", 9)];

describe("a field is contested", () => {
  test.each<[string, Write[], boolean]>([
    ["after three handovers", FIGHT, true],
    ["not after two", FIGHT.slice(0, 3), false],
    ["among three managers", [replicas("a", 1), replicas("b", 2), replicas("c", 3), replicas("a", 1)], true],
    ["not when its one owner keeps changing it", [1, 2, 3, 4, 5].map((amount) => replicas("hpa", amount)), false],
    [
      "not when a second owner keeps joining and leaving",
      [replicas("ci", 2), ...[2, 0, 2, 0, 2, 0].map((amount) => replicas("other", amount))],
      false,
    ],
    [
      "when each side's value is deleted before the other sets its own",
      ["a", "b", "a", "b"].flatMap((who, at) => [replicas(who, at + 1), replicas(who)]),
      true,
    ],
    [
      "between a name's apply and its own scaling",
      [2, 9, 2, 9].map((amount) => replicas(amount === 2 ? "kubectl" : "kubectl:Update:scale", amount)),
      true,
    ],
  ])("%s", (_name, writes, expected) => {
    expect(contestedIn(played(writes))).toEqual(expected ? [".spec.replicas"] : []);
  });

  test("only while all three handovers are within ten minutes", () => {
    expect(contestedIn(played(FIGHT, 5 * MINUTE + 1))).toEqual([]);
    const seen = played(FIGHT, 4 * MINUTE);
    expect([10 * MINUTE - 1, 10 * MINUTE].map((now) => contestedIn(asOf(seen, now)).length)).toEqual([1, 0]);
  });
});

test("a history is bounded, and a large write pushes no fight out of it", () => {
  const labels = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`key-${at}`, "x".repeat(5000)]));
  const seen = played([...FIGHT, ...FIGHT, ...FIGHT, ["labeller", partial({}, { labels })]]);
  const changes = [...seen.values()].map((field) => field.changes);
  expect([seen.size, Math.max(...changes.map(({ length }) => length))]).toEqual([100, 5]);
  expect(Math.max(...changes.flat().map(({ values }) => values!.new.length))).toBeLessThan(50);
  expect(contestedIn(seen)).toEqual([".spec.replicas"]);
});

test("an added item is one change, without its name and the list around it", () => {
  const writes: Write[] = [
    ["ci", withContainer({ image: "web:1" })],
    ["oncall", withContainer({ env: [{ name: "DEBUG", value: "1" }] })],
  ];
  const changes = changesBetween(history(writes.slice(0, 1)), history(writes), DEPLOYMENT.type);
  expect(changes.map(({ path, after }) => [spell(path), after.value])).toEqual([
    ['.spec.template.spec.containers[name="web"].env[name="DEBUG"].value', "1"],
  ]);
});
