import type { Pointer } from "../../../base/json";
import { differences } from "../../../fields/differences";
import type { ManifestObject } from "../../../manifest/document";
import type { SourceNode } from "../../../manifest/source-node";
import type { SourceFile } from "../../source-file";
import { Batches, settleInGroups } from "../../trace/batches";
import { isChecksum } from "../../trace/markers";
import type { Prober } from "../../trace/prober";
import type { RenderedField } from "../../trace/rendering";
import { linesAlong, markLines } from "./template-marks";

/** An object as it renders from its template with line marks. */
export interface MarkedObject {
  readonly node: SourceNode;
  /** The template line of each field along the pointer, the object's own first. */
  linesAlong(pointer: Pointer): (number | undefined)[];
}

/** Renders templates with line marks. Those that are asked for at the same time share a render. */
export class MarkedTemplates {
  private readonly marked = new Map<SourceFile, ReadonlyMap<ManifestObject, MarkedObject | undefined>>();
  private readonly batches = new Batches<SourceFile>((templates) =>
    settleInGroups(
      [...new Set(templates)].filter((template) => !this.marked.has(template)),
      (group) => this.render(group),
    ),
  );

  constructor(
    private readonly prober: Prober,
    private readonly templateOf: (object: ManifestObject) => SourceFile | undefined,
    private readonly isUnstable: (field: RenderedField) => boolean,
  ) {}

  /** Undefined if the object has no template, or the marks changed something else in it. */
  async of(object: ManifestObject): Promise<MarkedObject | undefined> {
    const template = this.templateOf(object);
    if (!template) return undefined;
    if (!this.marked.has(template)) await this.batches.add([template]);
    return this.marked.get(template)?.get(object);
  }

  /** Returns the templates whose objects may have been spoilt by the marks of another. */
  private async render(templates: readonly SourceFile[]): Promise<SourceFile[]> {
    const twins = await this.prober.trial(new Map(templates.map(({ path, text }, id) => [path, markLines(text, id)])));
    const results = templates.map(() => new Map<ManifestObject, MarkedObject | undefined>());
    for (const [index, object] of this.prober.objects.entries()) {
      const [template, twin] = [this.templateOf(object), twins?.[index]];
      const id = template ? templates.indexOf(template) : -1;
      const marked =
        twin && this.isUnchanged(object, twin)
          ? { node: twin.node, linesAlong: (pointer: Pointer) => linesAlong(twin, pointer, id) }
          : undefined;
      results[id]?.set(object, marked);
    }
    for (const [id, template] of templates.entries()) {
      const result = results[id] ?? new Map();
      if (templates.length === 1 || ![...result.values()].includes(undefined)) this.marked.set(template, result);
    }
    return templates.filter((template) => !this.marked.has(template));
  }

  /** A checksum of another template changes with the marks in that one. */
  private isUnchanged(object: ManifestObject, twin: ManifestObject): boolean {
    return differences(object.value, twin.value).every(
      (difference) => isChecksum(difference) || this.isUnstable({ object, pointer: difference.pointer }),
    );
  }
}
