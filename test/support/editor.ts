import { basename, resolve } from "node:path";
import type { Locator, Page } from "playwright-core";
import { launchCodeServer, type LaunchOptions, type RunningEditor } from "./code-server";
import type { BrowserEditor } from "./programs";
import type { Sandbox } from "./sandbox";

/** How long after a move of the cursor VS Code looks for quick fixes by itself. */
const AUTO_FIX_DELAY_MS = 250;
/** How long VS Code holds back the last of a burst of changes to a view. */
const VIEW_DELAY_MS = 200;
const ACTIVE_EDITOR = ".editor-group-container.active .editor-instance";
const spaced = (text: string) => text.replaceAll("\u00a0", " ");

/** The packaged extension in a real editor, worked by mouse and keyboard. */
export class Editor {
  readonly page: Page;

  private constructor(
    private readonly running: RunningEditor,
    private readonly folder: string,
  ) {
    this.page = running.page;
  }

  static async start(programs: BrowserEditor, box: Sandbox, options: Partial<LaunchOptions> = {}): Promise<Editor> {
    const running = await launchCodeServer(programs, {
      folder: box.cwd,
      env: box.env,
      vsix: resolve("fieldwise.vsix"),
      ...options,
    });
    await running.load();
    await running.page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    const editor = new Editor(running, box.cwd);
    // It appears with the extension's commands.
    await editor.viewsButton.waitFor();
    return editor;
  }

  stop(): Promise<void> {
    return this.running.stop();
  }

  userSettings(): string {
    return this.running.settings();
  }

  /** The active editor's text area. */
  get code(): Locator {
    return this.page.locator(ACTIVE_EDITOR);
  }

  get viewsButton(): Locator {
    return this.page.locator('.activitybar [aria-label="Fieldwise"]').first();
  }

  get problemFilter(): Locator {
    return this.page.getByPlaceholder(/^Filter \(e\.g\./);
  }

  private async quickAccess(input: string, row: string): Promise<void> {
    await this.page.keyboard.press("Escape");
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(input);
    await this.row(row).click();
  }

  row(text: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row:visible", { hasText: text }).first();
  }

  /** The palette lists a command for a manifest only once the status item shows that file. */
  command(title: string): Promise<void> {
    return this.quickAccess(`>${title}`, title);
  }

  async open(path: string): Promise<void> {
    const file = resolve(this.folder, path);
    await this.quickAccess(file, basename(file));
    await this.code.locator(`.monaco-editor[data-uri$="${file}"] .view-line`).first().waitFor();
  }

  /** Closes every file without saving it, and puts the workbench back as it started. */
  async reset(): Promise<void> {
    // A menu that is still open would take the first click.
    await this.page.keyboard.press("Escape");
    await this.showExplorer();
    const tabs = this.page.locator(".tab");
    for (let open = await tabs.count(); open > 0; open = await tabs.count()) {
      await this.command("View: Revert and Close Editor");
      await tabs.nth(open - 1).waitFor({ state: "detached" });
    }
    if (await this.page.locator(".notification-toast").count()) await this.clearNotifications();
    if (await this.problemFilter.isVisible()) {
      await this.problemFilter.clear();
      await this.command("View: Toggle Panel Visibility");
    }
    await this.page.locator('.statusbar-item[id$="fieldwise.status"]').waitFor({ state: "hidden" });
  }

  private async showExplorer(): Promise<void> {
    const explorer = this.page.locator(".explorer-viewlet");
    if (!(await explorer.isVisible())) await this.command("View: Show Explorer");
    await explorer.waitFor();
  }

  clearNotifications(): Promise<void> {
    return this.command("Notifications: Clear All Notifications");
  }

  pane(title: string): Locator {
    return this.page.locator(".part.sidebar .pane", { has: this.page.locator(".pane-header", { hasText: title }) });
  }

  /** Opens these of Fieldwise's views, and closes the others. */
  async showViews(...titles: ("Plan" | "Ownership" | "Cluster")[]): Promise<void> {
    if (!(await this.pane("Ownership").isVisible())) await this.viewsButton.click();
    for (const title of ["Plan", "Ownership", "Cluster"] as const) {
      const header = this.pane(title).locator(".pane-header");
      if ((await header.getAttribute("aria-expanded")) !== String(titles.includes(title)))
        await header.click({ position: { x: 10, y: 10 } });
    }
    // A view that was hidden first shows its old rows, and would replace them under the mouse.
    await this.page.waitForTimeout(3 * VIEW_DELAY_MS);
  }

  /** Clicks a button in the title of a view. */
  async clickInTitle(view: string, name: string): Promise<void> {
    const header = this.pane(view).locator(".pane-header");
    await header.hover();
    await header.getByRole("button", { name }).click();
  }

  async text(): Promise<string> {
    const lines = await this.code
      .locator(".view-line")
      .evaluateAll((all: any[]) => all.sort((a, b) => a.offsetTop - b.offsetTop).map((line) => line.textContent));
    return spaced(lines.join("\n"));
  }

  /** A file's lenses come later than its squiggles and move every line down, so this waits for them. A live object has none. */
  private async pointAt(word: string | RegExp): Promise<void> {
    await this.page.keyboard.press("Escape");
    await this.page.mouse.move(640, 5);
    const settled = this.code.locator('.codelens-decoration, .monaco-editor[data-uri^="fieldwise-live:"]');
    await settled.first().waitFor({ state: "attached" });
    // The editor adds a lens at once, but moves the lines only when it next draws.
    await this.page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    // Finding and measuring are one step, since the editor replaces a line whenever it redraws it.
    const source = typeof word === "string" ? word.replace(/\W/g, "\\$&") : word.source;
    const point = await this.page.waitForFunction(
      ([editor, source]) => {
        const spans = [...document.querySelectorAll(`${editor} .view-line span span`)];
        const box = spans.find(({ textContent }) => new RegExp(source).test(textContent!))?.getBoundingClientRect();
        return box?.width && { x: box.x + Math.min(box.width / 2, 30), y: box.y + box.height / 2 };
      },
      [ACTIVE_EDITOR, source],
    );
    const { x, y } = (await point.jsonValue()) as { x: number; y: number };
    await this.page.mouse.move(x, y, { steps: 3 });
  }

  async clickOn(word: string | RegExp): Promise<void> {
    await this.pointAt(word);
    await this.page.mouse.down();
    await this.page.mouse.up();
  }

  /** Types over the rest of the line that holds `word`, after its key. */
  async typeValue(word: string | RegExp, old: string, value: string): Promise<void> {
    await this.clickOn(word);
    await this.page.keyboard.press("End");
    for (let i = 0; i < old.length; i++) await this.page.keyboard.press("Backspace");
    await this.page.keyboard.type(value);
  }

  /** Rests the mouse on a word, and returns the hover once it has the expected text. */
  async hover(word: string | RegExp, expected: string): Promise<string> {
    await this.pointAt(word);
    return spaced(
      await this.page.locator(".monaco-resizable-hover .monaco-hover:visible", { hasText: expected }).innerText(),
    );
  }

  /** Opens the quick fixes on a word, of which one must be the wanted one, and returns all their titles. */
  async showFixes(word: string | RegExp, wanted: string): Promise<string[]> {
    await this.clickOn(word);
    // VS Code looks for fixes by itself after the cursor or a finding has moved, and that would cancel our request.
    // A page's timers fire in order, so after this one its look has begun. The light bulb shows that it has ended.
    await this.page.evaluate((delay) => new Promise((resolve) => setTimeout(resolve, delay)), AUTO_FIX_DELAY_MS);
    await this.code.locator('.lightBulbWidget:visible, [class*="codicon-gutter-lightbulb"]').first().waitFor();
    await this.page.keyboard.press("Control+.");
    const rows = this.page.locator(".action-widget .monaco-list-row.action");
    await rows.filter({ hasText: wanted }).first().waitFor();
    return rows.locator(".title").allInnerTexts();
  }

  async quickFix(word: string | RegExp, title: string): Promise<void> {
    await this.showFixes(word, title);
    const box = (await this.page
      .locator(".action-widget .monaco-list-row.action", { hasText: title })
      .first()
      .boundingBox())!;
    // The widget ignores clicks until the mouse has moved.
    await this.page.mouse.move(box.x + 40, box.y + box.height / 2, { steps: 3 });
    await this.page.mouse.click(box.x + 40, box.y + box.height / 2);
  }

  lens(text: string | RegExp): Locator {
    return this.code.locator(".codelens-decoration a", { hasText: text }).first();
  }

  squiggles(kind: "error" | "warning" | "info"): Locator {
    return this.code.locator(`.squiggly-${kind}`);
  }

  status(text: string | RegExp, id = "status"): Locator {
    return this.page.locator(`.statusbar-item[id$="fieldwise.${id}"]`, { hasText: text });
  }

  /** Waits for the verdict, and for the context and manager beside it. */
  async shows(verdict: string | RegExp, context: string | RegExp): Promise<void> {
    await this.status(context, "context").waitFor();
    await this.status(verdict).waitFor();
  }

  /** A row of one of Fieldwise's views. */
  treeRow(text: string | RegExp): Locator {
    return this.page.locator(".customview-tree .monaco-list-row", { hasText: text }).first();
  }

  /** Waits for `child`, since the rows below move when it arrives. */
  async expand(row: Locator, child: string | RegExp): Promise<void> {
    if ((await row.getAttribute("aria-expanded")) !== "true") await row.locator(".monaco-tl-twistie").click();
    await this.treeRow(child).waitFor();
  }

  /** A row of the Problems panel. */
  problem(text: string | RegExp): Locator {
    return this.page.locator(".markers-panel .monaco-list-row", { hasText: text });
  }

  async goToProblem(text: string | RegExp): Promise<void> {
    // The panel applies its filter after a pause.
    await this.problem(text).first().waitFor();
    await this.problem(text).nth(1).waitFor({ state: "detached" });
    // The tooltip of the row under the mouse covers the next rows.
    await this.page.mouse.move(640, 5);
    await this.page.locator(".workbench-hover").waitFor({ state: "detached" });
    await this.problem(text).click();
  }

  tab(text: string | RegExp): Locator {
    return this.page.locator(".tabs-container .tab", { hasText: text });
  }

  /** A button in the title bar of the active editor. */
  titleButton(name: string): Locator {
    return this.page.locator(".editor-group-container.active .editor-actions").getByRole("button", { name });
  }

  /** The inlay hints of the active editor, run together. */
  async hints(): Promise<string> {
    return spaced((await this.code.locator('.view-line span[class*="dyn-rule-"]').allInnerTexts()).join(""));
  }

  /** The colour of the bar beside the line that holds `word`, in the active editor. Undefined if it has none. */
  barColour(word: RegExp): Promise<string | undefined> {
    return this.code.evaluate((editor: any, word) => {
      const line = [...editor.querySelectorAll(".view-line")].find(({ textContent }) => word.test(textContent));
      if (!line) throw new Error(`No line on the screen matches ${word}.`);
      const overlays = [...editor.querySelectorAll(".view-overlays > div")];
      const bar = overlays.find(({ offsetTop }) => offsetTop === line.offsetTop)?.querySelector('[class*="ced-"]');
      return bar ? getComputedStyle(bar).borderLeftColor : undefined;
    }, word);
  }

  async applyFolder(name: string): Promise<void> {
    await this.showExplorer();
    await this.page
      .locator(".explorer-folders-view .monaco-list-row", { hasText: name })
      .first()
      .click({ button: "right" });
    // A menu ignores a click in its first moments, but not a key.
    await this.page.getByRole("menuitem", { name: "Apply Folder with Fieldwise" }).hover();
    await this.page.keyboard.press("Enter");
  }

  async switchContext(name: string): Promise<void> {
    await this.command("Fieldwise: Switch Context");
    await this.row(name).click();
  }

  followKubeconfig(): Promise<void> {
    return this.switchContext("Follow the kubeconfig");
  }

  async toast(text: string): Promise<string> {
    return (await this.page
      .locator(".notification-toast .notification-list-item-message", { hasText: text })
      .first()
      .textContent())!;
  }

  get dialog(): Locator {
    return this.page.locator(".monaco-dialog-box");
  }

  /** Clicks a button of the modal dialog, and returns what the dialog said. */
  async answer(button: string): Promise<string> {
    const text = await this.dialog.locator(".dialog-message-container").innerText();
    await this.dialog.getByRole("button", { name: button, exact: true }).click();
    await this.dialog.waitFor({ state: "detached" });
    return text;
  }

  /** The right side of the diff, once its changes are marked. */
  async diffText(): Promise<string> {
    await this.page
      .locator(".monaco-diff-editor :is(.line-insert, .line-delete)")
      .first()
      .waitFor({ state: "attached" });
    return spaced((await this.page.locator(".monaco-diff-editor .modified .view-line").allInnerTexts()).join("\n"));
  }

  /** Saves a picture to look at. `npm run screenshots` copies some into the docs. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: `.test-build/screenshots/${name}.png`, animations: "disabled" });
  }

  async useTheme(name: "Light Modern" | "Dark Modern"): Promise<void> {
    const themed = this.page.locator(name === "Light Modern" ? ".monaco-workbench.vs" : ".monaco-workbench.vs-dark");
    if (await themed.count()) return;
    await this.command("Preferences: Color Theme");
    await this.row(name).click();
    await themed.waitFor();
  }
}
