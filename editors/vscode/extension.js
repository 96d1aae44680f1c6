// Starts `lustrate lsp` for Lustre documents, and again whenever its settings change.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start(watcher) {
  const settings = workspace.getConfiguration("lustrate");
  const server = { command: settings.get("path"), args: ["lsp", ...settings.get("flags")] };
  client = new LanguageClient("lustrate", "lustrate", server, {
    documentSelector: [{ language: "lustre" }],
    // An included file may change without being open.
    synchronize: { fileEvents: watcher },
  });
  return client.start();
}

async function stop() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

exports.activate = (context) => {
  const watcher = workspace.createFileSystemWatcher("**/*.lus");
  const restarter = workspace.onDidChangeConfiguration(async (change) => {
    if (change.affectsConfiguration("lustrate")) {
      await stop();
      await start(watcher);
    }
  });
  context.subscriptions.push(watcher, restarter);
  return start(watcher);
};

exports.deactivate = stop;
