import { setFlagsFromString } from "node:v8";
import { createConnection } from "vscode-languageserver/node";
import { removeAbandonedCopies } from "../system/scratch-copy";
import { systemEnvironment } from "../workspace/environment";
import { serve } from "./server";

// Left to itself, V8 lets a heap grow to several times what it holds, and this process runs all day beside an editor.
setFlagsFromString("--heap-growing-percent=30");
removeAbandonedCopies();
// The library picks the transport from the arguments: --stdio, or --node-ipc under VS Code.
serve(createConnection(), systemEnvironment(process.env));
