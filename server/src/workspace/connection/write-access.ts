import type { JsonObject } from "../../base/json";
import { quoted } from "../../base/wording";
import { hasApply, type Analysis } from "../../check/analysis";
import type { Checked } from "../../check/check";
import type { Facts } from "../../check/facts";
import { collectionPath } from "../../cluster/api-paths";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import type { Permission, WriteVerb } from "../../cluster/live/access-review";
import type { ObjectRef } from "../../cluster/reader";

/** Rights may be granted at any time, so a denial is asked about again when it is shown after this long. */
const LIFETIME_MS = 60_000;
/** A file that spans hundreds of namespaces should not cause hundreds of requests. */
const MAX_QUESTIONS = 100;

interface Question {
  readonly askedAt: number;
  answered: Promise<void>;
  /** Undefined while it is not known. */
  permission: Permission | undefined;
}

/** What the user may not write, so that no button promises it. Where that is not known, the dry run will tell. */
export class WriteAccess {
  private readonly questions = new Map<string, Question>();

  constructor(
    private readonly cluster: Cluster | undefined,
    private readonly onChange: () => void,
  ) {}

  /** Asks about an object that has just been looked up, so that the answer is there before any button. */
  prepare(facts: Facts): void {
    if (facts.kind !== "known" || facts.age?.problem !== undefined) return;
    for (const verb of verbsFor(facts.live)) this.ask(verb, facts.ref);
  }

  async settle(): Promise<void> {
    await Promise.all(Array.from(this.questions.values(), ({ answered }) => answered));
  }

  /** Why the object cannot be written, as far as is known now. */
  whyNot(analysis: Analysis | undefined): string | undefined {
    const facts = analysis?.request.facts;
    if (!facts?.ref) return undefined;
    const { ref } = facts;
    // While the cluster is away, its last answer stands.
    const isAway = !hasApply(analysis) || analysis.apply.surroundings.age?.problem !== undefined;
    return (facts.kind === "known" ? verbsFor(facts.live) : (["patch"] as const))
      .map((verb) => this.denial(verb, ref, isAway ? this.questions.get(keyOf(verb, ref)) : this.ask(verb, ref)))
      .find((why) => why !== undefined);
  }

  /** The same for a live object, once the server has answered. */
  async whyNotPatch(ref: ObjectRef): Promise<string | undefined> {
    const question = this.ask("patch", ref);
    await question?.answered;
    return this.denial("patch", ref, question);
  }

  private denial(verb: WriteVerb, { resource, namespace, name }: ObjectRef, question?: Question): string | undefined {
    const permission = question?.permission;
    if (permission === undefined || permission === "all" || permission.names.includes(name)) return undefined;
    const where = namespace === undefined ? "" : ` in namespace ${quoted(namespace)}`;
    return `You are not allowed to ${verb} ${resource.plural}${where} in context ${quoted(this.cluster?.origin.context ?? "")}. Ask for that permission, or choose another context.`;
  }

  private ask(verb: WriteVerb, ref: ObjectRef): Question | undefined {
    const { cluster } = this;
    const key = keyOf(verb, ref);
    const known = this.questions.get(key);
    if (!cluster || (!known && this.questions.size >= MAX_QUESTIONS)) return undefined;
    // A permission is not asked about again. If it has been withdrawn, the dry run says so.
    if (known && (known.permission === "all" || cluster.clock.now() - known.askedAt < LIFETIME_MS)) return known;
    const question: Question = {
      askedAt: cluster.clock.now(),
      answered: Promise.resolve(),
      permission: known?.permission,
    };
    question.answered = attempt(cluster.permissionFor(verb, ref)).then((answer) => {
      const before = JSON.stringify(question.permission ?? "all");
      question.permission = answer instanceof ClusterError ? question.permission : answer;
      if (JSON.stringify(question.permission ?? "all") !== before) this.onChange();
    });
    this.questions.set(key, question);
    return question;
  }
}

function keyOf(verb: WriteVerb, ref: ObjectRef): string {
  return `${verb} ${collectionPath(ref)}`;
}

/** An apply is a patch, even where it creates the object. */
function verbsFor(live: JsonObject | undefined): WriteVerb[] {
  return live ? ["patch"] : ["patch", "create"];
}

/** One object that may not be written stops the write of them all. */
export function whyReadOnly(
  items: readonly Checked[],
  { access }: { readonly access: WriteAccess },
): string | undefined {
  return items.map(({ analysis }) => access.whyNot(analysis)).find((why) => why !== undefined);
}
