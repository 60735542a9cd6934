/** Those who want word of each change to something. */
export class Watchers {
	private readonly listeners = new Set<() => void>();

	/** Returns how to stop watching. */
	readonly add = (listener: () => void): (() => void) => {
		this.listeners.add(listener);
		return () => this.listeners.delete(listener);
	};

	notify(): void {
		for (const listener of this.listeners) listener();
	}
}
