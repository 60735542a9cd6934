/**
 * What Pi loads: the bundle in a packed release, else the source. Pi's loader resolves and compiles each TypeScript
 * file by itself, which slows start-up, so `npm pack` adds `src/` as one file that V8 runs directly.
 */
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import * as ai from "@earendil-works/pi-ai";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import * as typebox from "typebox";
import * as value from "typebox/value";
import { tooOld } from "./src/pi/version.ts";

const BUNDLE = fileURLToPath(new URL("./dist/bundle.cjs", import.meta.url));

/** Only Pi's loader can reach these. */
const FROM_PI: Record<string, unknown> = {
	"@earendil-works/pi-ai": ai,
	"@earendil-works/pi-coding-agent": agent,
	"@earendil-works/pi-tui": tui,
	typebox: typebox,
	"typebox/value": value,
};

function saveCompiled(script: Script, path: string): void {
	const draft = `${path}.${process.pid}`;
	try {
		writeFileSync(draft, script.createCachedData());
		renameSync(draft, path);
	} catch {
		// A read-only install compiles at each start.
	}
}

/**
 * Keeps the code that V8 has compiled by the first prompt, which halves our share of later starts. Node's own compile
 * cache is made before any function has run, and so holds none of them.
 */
function compileBundle(pi: agent.ExtensionAPI): Script {
	// V8 refuses the code of another Node, but knows a source only by its length.
	const cache = `${BUNDLE}.${statSync(BUNDLE).mtimeMs}.cache`;
	const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
	const script = new Script(readFileSync(BUNDLE, "latin1"), { filename: BUNDLE, cachedData });
	if (!cachedData || script.cachedDataRejected) {
		const stopWaiting = pi.on("agent_start", () => {
			stopWaiting();
			saveCompiled(script, cache);
		});
	}
	return script;
}

function loadBundle(pi: agent.ExtensionAPI): agent.ExtensionFactory {
	const load = createRequire(import.meta.url);
	// A library is found as an `import` would find it, since some offer nothing to `require`.
	const supply = (id: string): unknown =>
		FROM_PI[id] ?? load(isBuiltin(id) ? id : fileURLToPath(import.meta.resolve(id)));
	return compileBundle(pi).runInThisContext()(supply, new URL("./src/", import.meta.url));
}

async function loadSource(): Promise<agent.ExtensionFactory> {
	try {
		return (await import("./src/index.ts")).default;
	} catch (error) {
		// `pi install /a/clone` installs no libraries, and Node's own error does not say what to do.
		const folder = fileURLToPath(new URL(".", import.meta.url));
		const library = /^Cannot find (?:module|package) '([^./][^']*)'/.exec((error as Error).message)?.[1];
		if (!library) throw error;
		throw new Error(`The library ${library} is not installed. Run "npm ci" in ${folder} and restart Pi.`);
	}
}

export default async function essentials(pi: agent.ExtensionAPI): Promise<void> {
	const complaint = tooOld(agent.VERSION);
	if (complaint) {
		pi.on("session_start", (_event, ctx) => (ctx.hasUI ? ctx.ui.notify(complaint, "error") : console.error(complaint)));
		return;
	}
	const factory = existsSync(BUNDLE) ? loadBundle(pi) : await loadSource();
	await factory(pi);
}
