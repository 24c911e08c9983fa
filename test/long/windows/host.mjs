// Runs under Windows' Node, and starts Fieldwise there. Wine cannot hand a Unix pipe to a Windows program, so the answer
// of a command goes to a file, and the language server talks through a port on loopback.
import { spawn, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";

const { args, cwd, env, port, answerFile } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const inherited = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== "PATH");
const options = { cwd, env: { ...Object.fromEntries(inherited), ...env } };
if (port === undefined) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { ...options, encoding: "utf8" });
  writeFileSync(answerFile, JSON.stringify({ code: status, stdout, stderr }));
} else {
  const server = spawn(process.execPath, args, options);
  const socket = connect(port, "127.0.0.1").on("close", () => process.exit());
  socket.pipe(server.stdin);
  server.stdout.pipe(socket);
}
