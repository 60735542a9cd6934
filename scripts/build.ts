/** Bundles `src/` for the root `index.ts`. `npm pack` runs it, and removes the bundle afterwards. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";

const SOURCE = join(import.meta.dirname, "../src");
const BUNDLE = join(import.meta.dirname, "../dist/bundle.cjs");
const JSONC_PARSER = dirname(fileURLToPath(import.meta.resolve("jsonc-parser/package.json")));

/** Makes the bundled modules behave as they do by themselves. */
const likeModules: Plugin = {
	name: "like-modules",
	setup({ onLoad, onResolve }) {
		// Each keeps the address of its source file, so that it finds the files beside it.
		onLoad({ filter: /\.ts$/ }, ({ path }) => {
			const address = `new URL(${JSON.stringify(relative(SOURCE, path).replaceAll("\\", "/"))}, sourceUrl)`;
			return { loader: "ts", contents: readFileSync(path, "utf8").replaceAll("import.meta.url", address) };
		});
		// In files that it resolves itself, esbuild takes every library for CommonJS, and gets `default` wrong.
		onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) => ({ path: join(resolveDir, path) }));
	},
};

/** Every start needs this one library, and finding its files took a sixth of our start. The rest stay outside. */
const withJsoncParser: Plugin = {
	name: "with-jsonc-parser",
	setup({ onResolve }) {
		onResolve({ filter: /^jsonc-parser$/ }, () => ({ path: join(JSONC_PARSER, "lib/esm/main.js") }));
	},
};

/** esbuild leaves other characters in patterns, and a single one doubles what V8 has to read. */
const asAscii = (code: string): string =>
	code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

async function bundle(): Promise<string> {
	const license = readFileSync(join(JSONC_PARSER, "LICENSE.md"), "utf8");
	const { outputFiles } = await build({
		absWorkingDir: SOURCE,
		entryPoints: ["./index.ts"],
		bundle: true,
		write: false,
		// In this format a module, and the libraries that it needs, run only when it is first imported.
		format: "cjs",
		platform: "node",
		packages: "external",
		plugins: [likeModules, withJsoncParser],
		// Names stay, for error messages and stack traces.
		minifyWhitespace: true,
		minifySyntax: true,
		lineLimit: 500,
		// The root `index.ts` runs it as a script, which has no `import()`, and calls its value.
		supported: { "dynamic-import": false },
		banner: {
			js: "// Generated from src/ by `npm pack`.\n(function (require, sourceUrl) {\nconst module = {};",
		},
		footer: { js: `return module.exports.default;\n});\n/* jsonc-parser: ${license} */` },
	});
	return asAscii(outputFiles[0].text);
}

mkdirSync(dirname(BUNDLE), { recursive: true });
writeFileSync(BUNDLE, await bundle());
