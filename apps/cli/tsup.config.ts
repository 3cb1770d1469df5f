import { writeFileSync } from "node:fs";
import { transform } from "esbuild";
import { defineConfig } from "tsup";
import { createLicencePlugin } from "./licences.ts";

/** esbuild imports every chunk that a module can reach, in case of side effects, which no chunk has. */
const UNUSED_CHUNK_IMPORT = /^import "\.\/chunk-\w+\.js";$/gm;

const EXPORT_LIST = /^export \{([^}]*)\};\s*$(?![^])/m;
const EXPORT_FOOTER = "module.exports = module.exports.chunkExports ?? module.exports;";

/**
 * esbuild would export each value through two getters, for the sake of mutable exports, which the linter rejects.
 * So a chunk exports one plain object, which `EXPORT_FOOTER` makes its `module.exports`.
 */
function exportValues(module: string): string {
  return module.replace(
    EXPORT_LIST,
    (_, list: string) =>
      `export const chunkExports = { __esModule: true,${list.replace(/(\S+) as (\w+)/g, "$2: $1")}};`,
  );
}

/** Node loads CommonJS much faster than ES modules, but esbuild can split only ES modules into chunks. */
async function convertToCommonJs(module: string): Promise<{ code: string }> {
  const url = `const importMetaUrl = require("node:url").pathToFileURL(__filename).href;`;
  const { code } = await transform(exportValues(module.replace(UNUSED_CHUNK_IMPORT, "")), {
    format: "cjs",
    target: "node26",
    supported: { "dynamic-import": false },
    banner: `"use strict";${module.includes("import.meta.url") ? url : ""}`,
    footer: EXPORT_FOOTER,
    define: { "import.meta.url": "importMetaUrl" },
    // Identifiers are kept and lines are short, so that stack traces stay readable.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 120,
  });
  return { code };
}

export default defineConfig({
  // Child scripts are found beside whichever chunk starts them, so each package's are listed here too.
  entry: {
    smkit: "src/smkit.ts",
    cli: "src/cli.ts",
    "compiler-process": "../../packages/compiler/src/processes/compiler-process.ts",
    "watchdog-process": "../../packages/compiler/src/processes/watchdog-process.ts",
    // The built file, so that the worker shares its chunks with the main thread.
    "scan-worker": "../../packages/scan/dist/scan-worker.js",
    "probe-child": "../../packages/loader/src/probe/child.ts",
    "copy-worker": "../../packages/loader/src/memory/parallel/copy-worker.ts",
  },
  format: "esm",
  target: "node26",
  clean: true,
  removeNodeProtocol: false,
  // @smkit/image brings the decoder of zstddec inside its own bundle.
  esbuildPlugins: [createLicencePlugin("dist/THIRD-PARTY-LICENSES.txt", ["../../node_modules/zstddec"])],
  plugins: [{ name: "as-commonjs", renderChunk: convertToCommonJs }],
  onSuccess: async () => writeFileSync("dist/package.json", `{ "type": "commonjs" }\n`),
});
