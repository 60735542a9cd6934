/** State that outlives a session. It hangs on the process, since Pi may load the package afresh for the next. */
const KEY = Symbol.for("pi-essentials.lasting");

export type LastingState = Map<string, unknown>;

/** What the earlier sessions of this Pi left, or an empty state for its first. */
export function lastingState(isFirstSession: boolean): LastingState {
	const holder = globalThis as { [KEY]?: LastingState };
	if (isFirstSession || !holder[KEY]) holder[KEY] = new Map();
	return holder[KEY];
}
