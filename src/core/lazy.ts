import { fileURLToPath } from "node:url";
import { serialQueue } from "./serial.ts";

const inTurn = serialQueue();

/**
 * Wraps an `import()` so that it runs once, on first use, and never beside another one: under Pi's loader, parallel
 * first imports can see a half-evaluated module. `load` must only import; awaiting another lazy module in it deadlocks.
 */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
	let loading: Promise<Module> | undefined;
	return () => {
		loading ??= inTurn(load).catch((error: unknown) => {
			loading = undefined;
			throw explainMissingLibrary(error);
		});
		return loading;
	};
}

/** `pi install /a/clone` installs no libraries, and Node's own error does not say what to do. */
function explainMissingLibrary(error: unknown): unknown {
	const library = /^Cannot find (?:module|package) '([^./][^']*)'/.exec((error as Error).message)?.[1];
	if (!library) return error;
	const cure = `Run "npm ci" in ${fileURLToPath(new URL("../..", import.meta.url))} and restart Pi.`;
	return new Error(`The library ${library} is not installed. ${cure}`, { cause: error });
}
