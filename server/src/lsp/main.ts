import { createConnection } from "vscode-languageserver/node";
import { serve } from "./server";

// The library picks the transport from the arguments: --stdio, or --node-ipc under VS Code.
serve(createConnection(), { env: process.env });
