import { ok } from "node:assert";
import { isDeepStrictEqual } from "node:util";
import { differences, spellPointer } from "../../server/src/fields/differences";
import type { Step } from "./history";
import type { Deployer, KubectlApply } from "./kubectl";
import type { Ending, Product } from "./product";
import { assertSame, comparable, RECORD, withoutRecord, type Twins } from "./twins";

export const OUTCOMES = [
  "client-side applies",
  "server-side applies",
  "applies that create",
  "applies that take over",
  "applies that repair",
  "applies that kubectl fails too",
  "applies refused",
  "applies under a named manager",
  "text fixes",
  "releases",
  "retirements",
  "migrations",
  "remedies refused",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Stage {
  product: Product;
  kubectl: KubectlApply;
  count(outcome: Outcome, reason?: string): void;
}

/** The fields that a history releases, by the keys that lead to them. */
const RELEASABLE = ["spec.replicas", "data.a", "metadata.labels.tier", "spec.limits.cpu", "spec.sessionAffinity"];

const valueAt = (object: any, keys: string[]) => keys.reduce((value, key) => value?.[key], object);
const pick = <T>(items: T[], choice: number): T | undefined => items[choice % items.length];

/** Plays one history, and throws where a write of Fieldwise leaves the subject other than kubectl leaves the twin. */
export class Player {
  /** The text that was last deployed. */
  private file: any;

  constructor(
    private readonly stage: Stage,
    private readonly twins: Twins,
    private deployer: Deployer,
  ) {}

  async play(step: Step): Promise<void> {
    if (step.verb === "apply") return void (await this.apply(step.file));
    if (step.verb === "deploy") return void (await this.deploy(step.file));
    // The server refused every text so far, so there is no object.
    if (!this.file) return;
    if (step.verb === "interfere") await this.twins.interfere(step.how);
    if (step.verb === "switch" && (await this.deploy(this.file, step.deployer))) this.deployer = step.deployer;
    if (step.verb === "fix-text") await this.fixText(step.choice);
    if (step.verb === "release") await this.release(step.choice);
    if (step.verb === "retire") await this.retire(step.choice, step.intoDeployer);
    if (step.verb === "migrate") await this.migrate(step.manager);
  }

  private subjectOf(file: any): any {
    return this.twins.manifests(file)[0];
  }

  private async deploy(file: any, deployer = this.deployer): Promise<boolean> {
    const [accepted] = await this.stage.kubectl.apply(deployer, true, this.twins.manifests(file));
    if (accepted) this.file = file;
    return accepted;
  }

  private async inferred(file: any): Promise<Deployer> {
    return (await this.stage.product.check(this.subjectOf(file))).deployer;
  }

  /** Undefined where Fieldwise infers the usual deployer. Otherwise the user has to name it. */
  private async choice(file: any): Promise<Deployer | undefined> {
    if (!this.file) return this.deployer;
    const inferred = await this.inferred(file);
    if (isDeepStrictEqual(inferred, this.deployer)) return undefined;
    this.stage.count("applies under a named manager", `${JSON.stringify([this.deployer, inferred])}`);
    return this.deployer;
  }

  private async apply(file: any): Promise<boolean> {
    const { product, kubectl, count } = this.stage;
    const [subject, twin] = this.twins.manifests(file);
    const before = await this.twins.subject();
    const named = await this.choice(file);
    let ending = await product.apply(subject, named, []);
    const takeOver = ending.done ? [] : ending.clashes;
    if (takeOver.length > 0) {
      assertSame("A conflict did not leave the object untouched", await this.twins.subject(), before);
      ending = await product.apply(subject, named, takeOver);
    }
    if (!ending.done) {
      assertSame(`The object was touched despite "${ending.reason}"`, await this.twins.subject(), before);
      count((await this.deploy(file)) ? "applies refused" : "applies that kubectl fails too", ending.reason);
      return false;
    }

    const written = comparable(await this.twins.subject());
    if (!named) assertSame("Another deployer is inferred after the Apply", await this.inferred(file), this.deployer);
    // For the twin this is the deploy. For the subject it is the deployer's next run of the same text.
    const [deployed] = await kubectl.apply(this.deployer, takeOver.length > 0, [twin, subject]);
    ok(deployed, "Fieldwise wrote a text that kubectl cannot apply");
    const expected = comparable(await this.twins.twin())!;
    if (looksInterrupted(before, this.deployer)) {
      // Fieldwise repairs what kubectl would leave as it is, so only the values can be compared.
      expected.owners = written!.owners;
      await this.twins.copyOwnership();
      count("applies that repair");
    }
    assertSame("The Apply left the object unlike its twin", written, expected);
    const again = comparable(await this.twins.subject())!;
    // A text that sets nothing leaves no entry, and the server makes one up at the next apply, whoever sends it.
    if (Object.keys(written!.owners).length === 0) Reflect.deleteProperty(again.owners, "before-first-apply Update ");
    assertSame("The deployer's next run changed the object", again, written);
    this.file = file;
    count(`${this.deployer.mode} applies`);
    if (!before) count("applies that create");
    if (takeOver.length > 0) count("applies that take over");
    return true;
  }

  /** A fix that comes with no warning of a removal must let the live value stand through the next deploy. */
  private async fixText(choice: number): Promise<void> {
    const { product, count } = this.stage;
    const fix = pick((await product.check(this.subjectOf(this.file), await this.choice(this.file))).fixes, choice);
    if (!fix) return;
    const keys = fix.steps.map((step) => (step.kind === "field" ? step.name : undefined));
    const before = await this.twins.subject();
    if (!(await this.apply(fix.file))) return;
    count("text fixes");
    if (!fix.warns && keys.every((key) => key !== undefined))
      assertSame(`The fix changed ${fix.path}`, valueAt(await this.twins.subject(), keys), valueAt(before, keys));
  }

  /** Runs a remedy that may change owners only. Resolves to whether it was written. */
  private async reassign(outcome: Outcome, write: () => Promise<Ending>, next = this.deployer): Promise<boolean> {
    const before = await this.twins.subject();
    const wasInferred = isDeepStrictEqual(await this.inferred(this.file), this.deployer);
    const ending = await write();
    const after = await this.twins.subject();
    this.stage.count(ending.done ? outcome : "remedies refused", ending.done ? undefined : ending.reason);
    if (!ending.done) {
      assertSame(`The object was touched despite "${ending.reason}"`, after, before);
      return false;
    }
    assertSame("The remedy changed a value", withoutRecord(after), withoutRecord(before));
    // A pipeline that changed only its name, and not yet any text, has left no sign of itself.
    if (!wasInferred) return true;
    const inferred = await this.inferred(this.file);
    if (next.mode === "server-side" && outcome !== "migrations") {
      // A server-side manager is known only by the fields that it holds, which these remedies are meant to change.
      assertSame("The remedy made the object look client-side", inferred.mode, next.mode);
      return true;
    }
    assertSame("Another deployer is inferred after the remedy", inferred, next);
    if (next.mode === "server-side") return true;
    const appliers = (live: any) => Object.keys(comparable(live)!.owners).filter((name) => name.includes(" Apply"));
    const added = appliers(after).filter((name) => !appliers(before).includes(name));
    assertSame("The remedy made an Apply entry that nothing uses", added, []);
    return true;
  }

  private async release(choice: number): Promise<void> {
    const { product } = this.stage;
    const candidates = RELEASABLE.map((path) => path.split(".")).filter((keys) => valueAt(this.file, keys));
    const keys = pick(candidates, choice);
    if (!keys) return;
    const release = () => product.release(this.subjectOf(this.file), this.deployer.manager, `.${keys.join(".")}`);
    if (!(await this.reassign("releases", release))) return;
    await this.twins.copyOwnership();
    const kept = valueAt(await this.twins.subject(), keys);
    await this.apply(without(this.file, keys));
    assertSame("The released value did not stay", valueAt(await this.twins.subject(), keys), kept);
  }

  private async retire(choice: number, intoDeployer: boolean): Promise<void> {
    const entries: any[] = (await this.twins.subject()).metadata.managedFields ?? [];
    const others = entries.map(({ manager }) => manager).filter((name) => name !== this.deployer.manager);
    const stale = pick(others.sort(), choice);
    if (!stale) return;
    const heir = intoDeployer ? this.deployer.manager : undefined;
    if (await this.reassign("retirements", () => this.stage.product.retire(this.subjectOf(this.file), stale, heir)))
      await this.twins.copyOwnership();
  }

  /** After a migration, a deploy of the same text changes no value unless the check warns of it. */
  private async migrate(manager: string): Promise<void> {
    const { product } = this.stage;
    const next: Deployer = { manager, mode: "server-side" };
    const subject = this.subjectOf(this.file);
    if (this.deployer.mode !== "client-side") return;
    if (!(await this.reassign("migrations", () => product.migrate(subject, manager), next))) return;
    this.deployer = next;
    await this.twins.copyOwnership();
    const { findings } = await product.check(subject, next);
    const before = await this.twins.subject();
    if (!(await this.apply(this.file)) || findings.length > 0) return;
    assertSame("Values were lost after a clean check", lostValues(before, await this.twins.subject()), []);
  }
}

/** An Apply entry of a client-side deployer that holds the annotation is what an interrupted write leaves. */
function looksInterrupted(live: any, { manager, mode }: Deployer): boolean {
  const entry = comparable(live)?.owners[`${manager} Apply `];
  const holdsRecord = valueAt(entry, ["f:metadata", "f:annotations", `f:${RECORD}`]) !== undefined;
  return mode === "client-side" && manager !== "kubectl" && holdsRecord;
}

function lostValues(before: any, after: any): string[] {
  return differences(withoutRecord(before), withoutRecord(after))
    .filter(({ left, right }) => left !== undefined && right === undefined)
    .map(({ pointer }) => spellPointer(pointer));
}

/** As the quick fix does it, a parent that is left empty goes too. */
function without(file: any, [key, ...rest]: string[]): any {
  const { [key]: value, ...others } = file;
  const inner = rest.length > 0 ? without(value, rest) : {};
  return Object.keys(inner).length > 0 || key === "metadata" ? { ...others, [key]: inner } : others;
}
