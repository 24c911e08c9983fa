import { sep } from "node:path";
import { expect, test } from "vitest";
import { expandVariables } from "../../../client/src/variables";

const values = {
  home: "/home/ada",
  env: { STAGE: "prod", ODD: "$& ${userHome}" },
  workspace: { folder: "/work/shop", name: "shop" },
  userSetting: (key: string) => (key === "team.folder" ? "/team" : undefined),
};

test.each([
  ["${userHome}/.kube/${env:STAGE}", "/home/ada/.kube/prod"],
  ["${workspaceFolder}${pathSeparator}${workspaceFolderBasename}.yaml", `/work/shop${sep}shop.yaml`],
  ["${config:team.folder}/config", "/team/config"],
  ["${env:ODD}", "$& ${userHome}"],
  ["${env:UNSET}/${file}/${config:unset}", "${env:UNSET}/${file}/${config:unset}"],
])("%s is %s", (text, expanded) => {
  expect(expandVariables(text, values)).toBe(expanded);
});

test("an untrusted workspace gives no value", () => {
  expect(expandVariables("${workspaceFolder}/a", { ...values, workspace: undefined })).toBe("${workspaceFolder}/a");
});
