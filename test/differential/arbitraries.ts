import fc, { type Arbitrary } from "fast-check";

export type Shape = Record<string, Arbitrary<any>>;

/** Few values to choose from, so that managers often agree and often clash. */
export const oneOf = (...values: any[]): Arbitrary<any> => fc.constantFrom(...values);

/** Present about half the time; absent is what it shrinks to. */
export const maybe = (value: Arbitrary<any>): Arbitrary<any> => fc.option(value, { nil: undefined, freq: 2 });
export const rarely = (value: Arbitrary<any>): Arbitrary<any> =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: 6, arbitrary: fc.constant(undefined) },
    { weight: 1, arbitrary: value },
  );
export const orNull = (value: Arbitrary<any>): Arbitrary<any> =>
  fc.oneof({ weight: 20, arbitrary: value }, { weight: 1, arbitrary: fc.constant(null) });

export function object(shape: Shape): Arbitrary<any> {
  return fc
    .record(shape)
    .map((value) => Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)));
}

/** Some of the items, each at most once, now and then in another order. */
export function someOf(...items: Arbitrary<any>[]): Arbitrary<any[]> {
  return fc.tuple(fc.tuple(...items.map(maybe)), rarely(fc.constant(true))).map(([chosen, reversed]) => {
    const present = chosen.filter((item) => item !== undefined);
    return reversed ? present.reverse() : present;
  });
}

export function firstAndSomeOf(first: Arbitrary<any>, ...others: Arbitrary<any>[]): Arbitrary<any[]> {
  return fc.tuple(first, someOf(...others)).map(([one, rest]) => [one, ...rest]);
}

export function entries(keys: string[], value: Arbitrary<any>): Arbitrary<any> {
  return object(Object.fromEntries(keys.map((key) => [key, maybe(value)])));
}

export const word = oneOf("a", "b");
export const labels = entries(["team", "app.kubernetes.io/version"], word);

export const metadata = object({
  labels: maybe(orNull(labels)),
  annotations: rarely(entries(["example.com/note", "owner"], oneOf("a", "b", "<é & \u2028>"))),
  finalizers: rarely(someOf(oneOf("example.com/a"), oneOf("example.com/b"))),
});
