// Runs under Windows' Node, behind helm.cmd and its like. It has the test run the real Linux program with these arguments.
import { connect } from "node:net";
import { json } from "node:stream/consumers";

const [port, program, ...args] = process.argv.slice(2);
const socket = connect(port, "127.0.0.1");
socket.write(`${JSON.stringify({ program, args, env: process.env })}\n`);
const { code, stdout, stderr } = await json(socket);
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = code;
