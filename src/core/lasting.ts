/** State that outlives a session. Pi loads the package afresh for each, so it hangs on the process. */
const KEY = Symbol.for("pi-essentials.lasting");

export type LastingState = Map<string, unknown>;

/** What the earlier sessions of this Pi left, or an empty state for its first. */
export function lastingState(isFirstSession: boolean): LastingState {
	const holder = globalThis as { [KEY]?: LastingState };
	if (isFirstSession || !holder[KEY]) holder[KEY] = new Map();
	return holder[KEY];
}
