import { commands, ThemeIcon, TreeItemCollapsibleState, window, type TreeView } from "vscode";
import { COMMANDS, type Requests, type ScanTarget } from "../../../server/src/lsp/messages";
import type { WriteFlow } from "../commands/write-flow";
import { asText, warn } from "../notices";
import type { Server } from "../server";
import { clusterRows, OPEN_OBJECT, type RowTarget } from "./cluster-rows";
import { showLiveObject } from "./live-object";
import type { ManagerColours } from "./manager-colours";
import { row, RowView, timeNow, type Row } from "./row-view";

const VIEW = "fieldwise.cluster";

/** The scan of a namespace or the cluster, by finding and by manager. Nothing is read until the view is opened. */
export class ClusterView extends RowView {
  private readonly view: TreeView<Row> = window.createTreeView(VIEW, { treeDataProvider: this, showCollapseAll: true });
  private target: ScanTarget = {};
  /** Undefined while there is none to show. */
  private answer: Requests["fieldwise/scan"][1] | undefined;
  private scans = 0;
  private isScanning = false;

  constructor(
    private readonly server: Server,
    private readonly flow: WriteFlow,
    private readonly colours: ManagerColours,
  ) {
    super();
    this.registrations.push(
      this.view,
      this.view.onDidChangeVisibility(() => this.scanIfNeeded()),
      server.onDidChange(() => this.dropIfOutdated()),
      commands.registerCommand("fieldwise.scanCluster", () => this.scan()),
      commands.registerCommand("fieldwise.chooseScanNamespace", () => this.chooseNamespace()),
      commands.registerCommand(OPEN_OBJECT, (target: RowTarget) => this.open(target)),
      commands.registerCommand(
        "fieldwise.showScannedObject",
        ({ live }: RowTarget) => live && showLiveObject(live, ""),
      ),
      commands.registerCommand("fieldwise.runRemedy", (target: RowTarget) => this.runRemedy(target)),
    );
    this.scanIfNeeded();
  }

  protected topRows(): Row[] {
    if (this.answer?.kind === "scan") return clusterRows(this.answer, this.colours);
    if (!this.answer?.canConnect) return [];
    const command = { title: "Connect", command: COMMANDS.connect };
    return [row("Connect", TreeItemCollapsibleState.None, { iconPath: new ThemeIcon("plug"), command })];
  }

  private scanIfNeeded(): void {
    if (this.view.visible && !this.answer && !this.isScanning) void this.scan();
  }

  private async scan(): Promise<void> {
    const scan = ++this.scans;
    this.isScanning = true;
    this.show(undefined);
    const answer = await window.withProgress({ location: { viewId: VIEW } }, async () => {
      const listener = this.server.onDidProgress(({ done, total, message }) => {
        if (scan === this.scans) this.view.message = `${message} ${done}/${total}`;
      });
      try {
        return await this.server.ask("fieldwise/scan", this.target);
      } finally {
        listener.dispose();
        if (scan === this.scans) this.isScanning = false;
      }
    });
    if (scan !== this.scans) return;
    this.show(answer);
    await this.dropIfOutdated();
  }

  private show(answer: ClusterView["answer"]): void {
    this.answer = answer;
    const place =
      answer?.kind === "scan" && answer.namespace !== undefined ? `Namespace ${answer.namespace}` : "All namespaces";
    this.view.message =
      answer?.kind === "scan"
        ? `${place} in context "${answer.shortContext}", at ${timeNow()}. ${answer.summary}.`
        : (answer?.message ?? "Scanning…");
    this.refresh();
  }

  /** The rows of another context must not stay on the screen. */
  private async dropIfOutdated(): Promise<void> {
    const { answer } = this;
    if (!answer) return;
    const isCurrent = await this.server.ask("fieldwise/isScanCurrent", { id: answer.id });
    if (isCurrent || answer !== this.answer) return;
    this.target = { allNamespaces: this.target.allNamespaces };
    this.show(undefined);
    this.scanIfNeeded();
  }

  private async chooseNamespace(): Promise<void> {
    const names = await this.server.ask("fieldwise/namespaces", {});
    if ("message" in names) return warn(names.message);
    const [all, other] = [
      { label: "All namespaces", description: "and cluster-scoped objects" },
      { label: "Another name…" },
    ];
    const items = names.map((name) => ({ name, label: asText(name) }));
    const picked = await window.showQuickPick([all, ...(items.length > 0 ? items : [other])], {
      title: "Select a namespace to scan",
    });
    const namespace =
      picked === other
        ? (await window.showInputBox({ title: "Name of the namespace" }))?.trim()
        : items.find((item) => item === picked)?.name;
    if (picked !== all && !namespace) return;
    this.target = picked === all ? { allNamespaces: true } : { namespace };
    await Promise.all([this.scan(), commands.executeCommand(`${VIEW}.focus`)]);
  }

  /** Goes to the line where this workspace deploys the object, and else to the live object. */
  private async open({ live, path }: RowTarget): Promise<void> {
    if (!live) return;
    const request = { object: live.object, path };
    const place = await this.server.askUnlessCancelled("Fieldwise", "fieldwise/findSource", request);
    if (place !== undefined) await (place ? this.server.reveal(place) : showLiveObject(live, "", true));
  }

  private async runRemedy({ remedy }: RowTarget): Promise<void> {
    if (!remedy) return;
    const into = remedy.into === undefined ? undefined : await askForManager(remedy.into);
    if (into === "") return;
    if (await this.flow.run([], { ...remedy, into })) await this.scan();
  }
}

/** Empty if the user cancelled. */
async function askForManager(suggestion: string): Promise<string> {
  const name = await window.showInputBox({
    title: "Migrate to server-side apply",
    prompt:
      'Which manager will apply these objects? Without --field-manager, "kubectl apply --server-side" uses "kubectl".',
    value: suggestion,
  });
  return name?.trim() ?? "";
}
