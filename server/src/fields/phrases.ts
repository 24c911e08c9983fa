/**
 * The parts of messages that name a flag or a command of Fieldwise. A message holds the terminal's wording, and the
 * editor replaces it with its own.
 */
export const PHRASES = {
  takeOver: { terminal: "with --force-field", editor: "with the quick fix" },
  confirm: { terminal: 'Ask the server with "fieldwise check --server".', editor: "Run Confirm with Server." },
  migrate: { terminal: 'run "fieldwise migrate"', editor: "run Migrate from Client-Side Apply" },
  inferDeployer: {
    terminal: "use --field-manager auto",
    editor: "choose Automatic in Predict as…, and leave the settings for the manager and the mode at auto",
  },
  showOwners: { terminal: 'use "fieldwise blame"', editor: "use Show Live Object" },
  showDiff: { terminal: 'use "fieldwise diff"', editor: "use Diff with Live" },
  nameKubeconfig: {
    terminal: "name the file with --kubeconfig",
    editor: "name the file in the setting fieldwise.kubeconfig",
  },
  fetchCharts: { terminal: "use --fetch-charts", editor: "turn on the setting fieldwise.fetchCharts" },
  noConflicts: {
    terminal: "There are no conflicts; leave --force-field out.",
    editor: "There are no conflicts. Use Apply.",
  },
  otherHeir: { terminal: "Pass a different manager to --into.", editor: "Let a different manager inherit its fields." },
  noHeir: { terminal: "Retire without --into", editor: "Let nobody inherit its fields" },
  spellPath: {
    terminal: 'Write the path as "fieldwise check" prints it, such as .spec.replicas.',
    editor: "Run Release a Field to see the fields that it owns.",
  },
} as const;

export function inEditorWords(message: string): string {
  return Object.values(PHRASES).reduce((text, { terminal, editor }) => text.replaceAll(terminal, editor), message);
}
