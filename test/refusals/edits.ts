// One small change to an object, as a person might make it on purpose or by mistake.
import type { Dice } from "../upgrades/dice";

type Keys = (string | number)[];

/** The server's published schema of one kind, with the definitions that it refers to. */
export interface Published {
  root: any;
  definitions: Record<string, any>;
}

export interface Edit {
  object: any;
  what: string;
}

const IDENTITY = /^(apiVersion|kind|metadata(\.(name|namespace))?|status(\..*)?)$/;
const SET_BY_SERVER = /^metadata\.(?!labels$|annotations$)/;
const TEXTS = ["", "x", "Not_A name", "a.b", "10%", "0", "5m", "/a/../b", "192.0.2.1", "None"];
const NUMBERS = [0, 1, -1, 7, 70_000];

const isMap = (value: any) => typeof value === "object" && value !== null && !Array.isArray(value);
const valueAt = (object: any, keys: Keys) => keys.reduce((value, key) => value[key], object);

function placesIn(value: any, keys: Keys = []): Keys[] {
  if (typeof value !== "object" || value === null) return [keys];
  const below = Object.keys(value).flatMap((key) => placesIn(value[key], [...keys, Array.isArray(value) ? +key : key]));
  return [keys, ...below];
}

function resolved(schema: any, published: Published): any {
  const reference = schema?.$ref ?? schema?.allOf?.[0]?.$ref;
  return reference ? { ...published.definitions[reference.split("/").at(-1)], ...schema } : (schema ?? {});
}

function schemaAt(keys: Keys, published: Published): any {
  return keys.reduce(
    (schema, key) =>
      resolved(
        typeof key === "number" ? schema.items : (schema.properties?.[key] ?? schema.additionalProperties),
        published,
      ),
    published.root,
  );
}

/** A value of the schema's type. A struct gets its required fields, and sometimes one more. */
function invented(written: any, published: Published, dice: Dice, depth = 0): any {
  const schema = resolved(written, published);
  if (schema.enum && dice.chance(0.8)) return dice.pick(schema.enum);
  if (schema.type === "boolean") return dice.chance(0.5);
  if (schema.type === "integer" || schema.type === "number") return dice.pick(NUMBERS);
  if (schema.type === "string") return schema.format === "date-time" ? "2026-05-06T07:08:09Z" : dice.pick(TEXTS);
  if (schema.type === "array")
    return depth > 2 || dice.chance(0.2) ? [] : [invented(schema.items, published, dice, depth + 1)];
  if (schema.type !== "object") return dice.pick<any>([...NUMBERS, ...TEXTS]);
  if (isMap(schema.additionalProperties))
    return dice.chance(0.2)
      ? {}
      : { [dice.pick(["cpu", "tier", "bad key"])]: invented(schema.additionalProperties, published, dice, depth + 1) };
  const declared = Object.keys(schema.properties ?? {});
  const names = [...(schema.required ?? []), ...(depth < 3 && declared.length > 0 ? [dice.pick(declared)] : [])];
  return Object.fromEntries(names.map((name) => [name, invented(schema.properties[name], published, dice, depth + 1)]));
}

function mistyped(value: any, dice: Dice): any {
  if (typeof value === "boolean") return !value;
  if (typeof value === "number") return dice.pick([value + 1, value - 1, value * 100, -value, 0]);
  if (Array.isArray(value)) return dice.pick([[], value.toReversed(), [...value, structuredClone(value[0])]]);
  if (typeof value !== "string") return {};
  const withOtherNumber = value.replace(/\d+/, (digits) => String(dice.pick([+digits * 3, Math.floor(+digits / 2)])));
  return dice.pick([
    withOtherNumber,
    withOtherNumber,
    value.toUpperCase(),
    value.toLowerCase(),
    `${value}-b`,
    `${value} `,
    value.slice(1),
    value.repeat(30),
    "",
  ]);
}

export function edited(original: any, published: Published, dice: Dice): Edit {
  const object = structuredClone(original);
  const all = placesIn(object);
  const places = all.filter((keys) => keys.length > 0 && !IDENTITY.test(keys.join(".")));
  const put = (keys: Keys, value: any): Edit => {
    const [parent, key] = [valueAt(object, keys.slice(0, -1)), keys.at(-1)!];
    if (value !== undefined) parent[key] = structuredClone(value);
    else if (Array.isArray(parent)) parent.splice(+key, 1);
    else delete parent[key];
    return {
      object,
      what: `${keys.join(".")} ${value === undefined ? "removed" : `= ${JSON.stringify(value).slice(0, 160)}`}`,
    };
  };
  if (places.length === 0 || dice.chance(0.25)) {
    const struct = dice.pick(all.filter((keys) => isMap(valueAt(object, keys))));
    const { properties = {} } = schemaAt(struct, published);
    const isFree = (name: string) =>
      ![IDENTITY, SET_BY_SERVER].some((pattern) => pattern.test([...struct, name].join(".")));
    const free = Object.keys(properties).filter(isFree);
    const name = free.length > 0 ? dice.pick(free) : undefined;
    if (name !== undefined) return put([...struct, name], invented(properties[name], published, dice));
    if (places.length === 0) return { object, what: "nothing" };
  }
  const keys = dice.pick(places);
  const value = valueAt(object, keys);
  const lookalikes = places
    .map((other) => valueAt(object, other))
    .filter((other) => typeof other === typeof value && typeof other !== "object");
  const changes = [
    () => undefined,
    () => undefined,
    () => mistyped(value, dice),
    () => mistyped(value, dice),
    () => mistyped(value, dice),
    () => invented(schemaAt(keys, published), published, dice),
    () => (lookalikes.length > 0 ? dice.pick(lookalikes) : null),
    () => (typeof keys.at(-1) === "string" ? null : undefined),
  ];
  return put(keys, dice.pick(changes)());
}
