// Which values a chart's templates test, and so may use to choose between other values.
import { isEmptySite } from "../../trace/markers";
import type { Site } from "../../trace/site";

/** The functions whose result depends on what a value is, and not only on whether there is one. */
const COMPARES =
  /(?<![\w.$])(eq|ne|lt|le|gt|ge|deepEqual|contains|has|hasKey|hasPrefix|hasSuffix|regexMatch|semverCompare|kindIs|typeIs|until)\s/;
const TESTS_PRESENCE = /(?<![\w.$])(if|with|range|and|or|not|empty|ternary)\s/;
/** In `index .Values.sizes .Values.size`, the last value chooses. */
const LOOKUP = /(?<![\w.$])(?:index|get)\s+\S+\s(.*)/s;

/** Tells whether a marker at a site may switch the templates to other values. It goes by the name of the site's key. */
export function steersTemplates(templates: readonly string[]): (site: Site) => boolean {
  const actions = templates.flatMap((text) => text.match(/\{\{.*?\}\}/gs) ?? []);
  const keysIn = (texts: readonly string[]): Set<string> => new Set(texts.flatMap((text) => text.match(/\w+/g) ?? []));
  const compared = keysIn(actions.map((action) => (COMPARES.test(action) ? action : (LOOKUP.exec(action)?.[1] ?? ""))));
  const tested = keysIn(actions.filter((action) => TESTS_PRESENCE.test(action)));
  // A marker is never empty, so it passes a test of presence just as any value but an empty one does.
  return (site) => compared.has(site.key) || (isEmptySite(site) && tested.has(site.key));
}
