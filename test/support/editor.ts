import { resolve } from "node:path";
import type { Locator, Page } from "playwright-core";
import { launchCodeServer, type LaunchOptions, type RunningEditor } from "./code-server";
import { eventually } from "./process";
import type { BrowserEditor } from "./programs";
import type { Sandbox } from "./sandbox";

const BRIEF = { timeout: 4000 };
const spaced = (text: string) => text.replaceAll("\u00a0", " ");

/** The packaged extension in a real editor, worked by mouse and keyboard. */
export class Editor {
  readonly page: Page;

  private constructor(private readonly running: RunningEditor) {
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
    return new Editor(running);
  }

  stop(): Promise<void> {
    return this.running.stop();
  }

  userSettings(): string {
    return this.running.settings();
  }

  /** The active editor's text area. */
  get code(): Locator {
    return this.page.locator(".editor-group-container.active .editor-instance");
  }

  /** Lenses and hints arrive late and move lines, so a gesture is tried again as a whole. */
  private gesture<T>(action: () => Promise<T>): Promise<T> {
    return eventually(async () => {
      await this.page.keyboard.press("Escape");
      return action();
    }, 60_000);
  }

  private async quickAccess(input: string, row: string): Promise<void> {
    await this.gesture(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(input, BRIEF);
      await this.row(row).click(BRIEF);
    });
  }

  row(text: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row:visible", { hasText: text }).first();
  }

  command(title: string): Promise<void> {
    return this.quickAccess(`>${title}`, title);
  }

  async open(path: string): Promise<void> {
    await this.quickAccess(path, path.split("/").at(-1)!);
    await this.page
      .locator(`.editor-group-container.active .monaco-editor[data-uri$="/${path}"] .view-line`)
      .first()
      .waitFor();
  }

  /** Leaves a clean workbench for the next test. */
  async reset(): Promise<void> {
    await this.command("Notifications: Clear All Notifications");
    while ((await this.page.locator(".tab").count()) > 0) await this.command("View: Revert and Close Editor");
  }

  async text(): Promise<string> {
    const lines = await this.code
      .locator(".view-line")
      .evaluateAll((all: any[]) => all.sort((a, b) => a.offsetTop - b.offsetTop).map((line) => line.textContent));
    return spaced(lines.join("\n"));
  }

  private async centreOf(word: string | RegExp): Promise<[number, number]> {
    const box = (await this.code.locator(".view-line span span", { hasText: word }).first().boundingBox(BRIEF))!;
    return [box.x + Math.min(box.width / 2, 30), box.y + box.height / 2];
  }

  async clickOn(word: string | RegExp): Promise<void> {
    await this.page.mouse.click(...(await this.centreOf(word)));
  }

  /** Types over the rest of the line that holds `word`, after its key. */
  async typeValue(word: string | RegExp, old: string, value: string): Promise<void> {
    await this.gesture(() => this.clickOn(word));
    await this.page.keyboard.press("End");
    for (let i = 0; i < old.length; i++) await this.page.keyboard.press("Backspace");
    await this.page.keyboard.type(value);
  }

  /** Rests the mouse on a word until a hover with the expected text shows. */
  hover(word: string | RegExp, expected: string): Promise<string> {
    return this.gesture(async () => {
      await this.page.mouse.move(640, 5);
      await this.page.mouse.move(...(await this.centreOf(word)), { steps: 3 });
      return spaced(
        await this.page
          .locator(".monaco-resizable-hover .monaco-hover:visible", { hasText: expected })
          .innerText(BRIEF),
      );
    });
  }

  /** Opens the quick fixes on a word until the wanted one is there, and returns all their titles. */
  showFixes(word: string | RegExp, wanted: string): Promise<string[]> {
    return this.gesture(async () => {
      await this.clickOn(word);
      await this.page.keyboard.press("Control+.");
      const rows = this.page.locator(".action-widget .monaco-list-row.action");
      await rows.filter({ hasText: wanted }).first().waitFor(BRIEF);
      return rows.locator(".title").allInnerTexts();
    });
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

  /** A row of the Ownership view or the Cluster view. */
  treeRow(text: string | RegExp): Locator {
    return this.page.locator(".customview-tree .monaco-list-row", { hasText: text }).first();
  }

  /** Waits for `child`, since the rows below move when it arrives. */
  async expand(row: Locator, child: string | RegExp): Promise<void> {
    await eventually(async () => {
      if ((await row.getAttribute("aria-expanded")) !== "true") await row.locator(".monaco-tl-twistie").click(BRIEF);
      await this.treeRow(child).waitFor(BRIEF);
    });
  }

  /** A row of the Problems panel. */
  problem(text: string | RegExp): Locator {
    return this.page.locator(".markers-panel .monaco-list-row", { hasText: text });
  }

  async goToProblem(text: string | RegExp): Promise<void> {
    // The tooltip of the row under the mouse covers the next rows.
    await eventually(async () => {
      await this.page.mouse.move(640, 5);
      await this.problem(text).click(BRIEF);
    });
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
  barColour(word: string | RegExp): Promise<string | undefined> {
    const found = this.code.locator(".view-line", { hasText: word }).first();
    // The editor may replace the line between finding and reading it, and then this throws.
    return eventually(() =>
      found.evaluate((line: any) => {
        const overlays = [...line.closest(".monaco-editor").querySelectorAll(".view-overlays > div")] as any[];
        const bar = overlays.find(({ offsetTop }) => offsetTop === line.offsetTop)?.querySelector('[class*="ced-"]');
        return bar ? getComputedStyle(bar).borderLeftColor : undefined;
      }),
    );
  }

  async applyFolder(name: string): Promise<void> {
    const item = this.page.getByRole("menuitem", { name: "Apply Folder with Fieldwise" });
    await this.page
      .locator(".explorer-folders-view .monaco-list-row", { hasText: name })
      .first()
      .click({ button: "right" });
    // A menu ignores a click in its first moments.
    await eventually(async () => {
      await item.click({ timeout: 2000, delay: 100 });
      await item.waitFor({ state: "detached", timeout: 2000 });
    });
  }

  async switchContext(name: string): Promise<void> {
    await this.command("Fieldwise: Switch Context");
    await this.row(name).click();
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
    await this.command("Preferences: Color Theme");
    await this.row(name).click();
    await this.page.locator(name === "Light Modern" ? ".monaco-workbench.vs" : ".monaco-workbench.vs-dark").waitFor();
  }
}
