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
			throw error;
		});
		return loading;
	};
}
