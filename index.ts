/**
 * What Pi loads. Its loader compiles and resolves each TypeScript file by itself, which slows start-up and each
 * first call, most of all on a cold cache. So `src/` runs from the bundle that `npm run build` makes of it.
 */
import { createRequire, isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import * as ai from "@earendil-works/pi-ai";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import * as value from "typebox/value";

/** Only Pi's loader can reach these. */
const FROM_PI: Record<string, unknown> = {
	"@earendil-works/pi-ai": ai,
	"@earendil-works/pi-coding-agent": agent,
	"@earendil-works/pi-tui": tui,
	"typebox/value": value,
};

const load = createRequire(import.meta.url);
const supply = (id: string): unknown => FROM_PI[id] ?? load(isBuiltin(id) ? id : findLibrary(id));

/** Finds it as an `import` would, since some libraries offer nothing to `require`. */
function findLibrary(id: string): string {
	try {
		return fileURLToPath(import.meta.resolve(id));
	} catch (cause) {
		const folder = fileURLToPath(new URL(".", import.meta.url));
		throw new Error(`The library ${id} is not installed. Run "npm ci" in ${folder} and restart Pi.`, { cause });
	}
}

const bundle = load.resolve("./dist/bundle.cjs");
// `/reload` must pick up an update.
delete load.cache[bundle];

export default load(bundle)(supply, new URL("./src/", import.meta.url)) as agent.ExtensionFactory;
