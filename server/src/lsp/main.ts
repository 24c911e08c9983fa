import { createConnection } from "vscode-languageserver/node";
import { removeAbandonedCopies } from "../system/scratch-copy";
import { systemEnvironment } from "../workspace/environment";
import { serve } from "./server";

removeAbandonedCopies();
// The library picks the transport from the arguments: --stdio, or --node-ipc under VS Code.
serve(createConnection(), systemEnvironment(process.env));
