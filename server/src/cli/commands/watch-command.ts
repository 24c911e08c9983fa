import { once } from "node:events";
import { count, quoted } from "../../base/wording";
import { TIMING } from "../../cluster/watch/timing";
import { describeScope } from "../../cluster/scope";
import { ScopeWatch, type WatchListener } from "../../inventory/watch";
import { namedScopes, requireNamespace } from "../../operations/ownership/live-selection";
import { connect } from "../connection";
import { choiceOf, type Flags } from "../flags";
import { changeJson, ChangeText, newsText } from "../formats/watch-text";
import { complain, print } from "../terminal";

/** Changes go to standard output. What is said about the watch itself goes to standard error. */
export async function watchCommand(names: readonly string[], flags: Flags): Promise<number> {
  const cluster = connect(flags);
  const { clock, origin } = cluster;
  const scopes = await namedScopes(cluster, choiceOf(names, flags));
  const text = new ChangeText();
  const listener: WatchListener = {
    onHappening: (happening, revision) =>
      print(
        flags.output === "json"
          ? [changeJson(happening, revision, clock.now())]
          : text.linesFor(happening, revision, clock.now()),
      ),
    onNews: (news, scope) => complain(newsText(news, describeScope(scope), clock.now())),
  };
  const watches = await Promise.all(scopes.map((scope) => ScopeWatch.start(cluster, scope, TIMING, listener)));
  try {
    const sizes = watches.flatMap(({ size }) => size ?? []);
    if (sizes.length === 0) {
      complain("Nothing could be read, so there is nothing to watch.");
      return 2;
    }
    const total = sizes.reduce((sum, size) => sum + size, 0);
    if (total === 0) await requireNamespace(cluster, scopes);
    for (const [index, scope] of scopes.entries())
      if (scope.name !== undefined && watches[index]?.size === 0)
        complain(`${describeScope(scope)} does not exist. It will be watched once it is created.`);
    complain(`Watching ${count(total, "object")} in context ${quoted(origin.context)}. Press Ctrl+C to stop.`);
    await Promise.race([
      once(process, "SIGINT"),
      once(process, "SIGTERM"),
      // Nobody reads the output any more, as after `| head`.
      once(process.stdout, "error"),
      ...(flags.for === undefined ? [] : [clock.sleep(flags.for)]),
    ]);
    return 0;
  } finally {
    for (const watch of watches) watch.stop();
  }
}
