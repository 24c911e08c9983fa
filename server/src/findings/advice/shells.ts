import { shellWords } from "../../base/wording";
import type { CommandScope, HiddenWord } from "../../sources/source";

/** How one kind of shell spells a command. */
interface Shell {
  word(text: string): string;
  /** Where the variable is not set, the shell has to stop, and not run the command with an empty value. */
  hidden(word: HiddenWord): string;
  /** What goes before a command to give it this variable. */
  setting(variable: string, value: string): string;
}

/** PowerShell also takes typographic quotes for quotes. */
function powerShellString(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
}

export const SHELLS: Readonly<Record<"posix" | NonNullable<CommandScope["shell"]>, Shell>> = {
  posix: {
    word: (text) => shellWords([text]),
    hidden: ({ prefix, variable }) => `${shellWords(prefix ? [prefix] : [])}"\${${variable}:?}"`,
    setting: (variable, value) => `${variable}=${shellWords([value])} `,
  },
  powershell: {
    // A comma makes a list, a leading @ a variable, and a number loses its spelling on its way through a script.
    word: (text) => (/^(--[a-z][\w=-]*|-[A-Za-z]|[A-Za-z_./][\w./:=@+-]*)$/.test(text) ? text : powerShellString(text)),
    // Pasted into bash by mistake, the parenthesis is an error, so nothing runs there either.
    hidden: ({ prefix = "", variable }) =>
      `(${powerShellString(prefix)} + $(if ($env:${variable}) { $env:${variable} } else { throw 'Set ${variable}.' }))`,
    setting: (variable, value) => `$env:${variable} = ${powerShellString(value)}; `,
  },
};

/** PowerShell sets PSModulePath for what it starts, and Windows always has it. Git Bash sets MSYSTEM. */
export function shellIn(env: Readonly<Record<string, string | undefined>>): CommandScope["shell"] {
  return env.PSModulePath && !env.MSYSTEM ? "powershell" : undefined;
}
