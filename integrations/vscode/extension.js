// Starts `asbru lsp` for GLSL files.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration("asbru").get("command");
  client = new LanguageClient("asbru", { command, args }, { documentSelector: [{ language: "glsl" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
