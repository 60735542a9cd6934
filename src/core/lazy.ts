let lastImport: Promise<unknown> = Promise.resolve();

/**
 * Wraps an `import()` so that it runs once, on first use, and never beside another one: under Pi's loader, parallel
 * first imports can see a half-evaluated module. `load` must only import; awaiting another lazy module in it deadlocks.
 */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
	let loading: Promise<Module> | undefined;
	return () => {
		if (!loading) {
			loading = lastImport.then(load);
			lastImport = loading.catch(() => {
				loading = undefined;
			});
		}
		return loading;
	};
}
