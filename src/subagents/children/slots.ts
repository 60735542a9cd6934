/** Limits how many children run at once. The others wait their turn. */
import type { Child } from "./child.ts";

export class Slots {
	private readonly capacity: () => number;
	private readonly holders = new Set<Child>();
	private readonly waiting = new Map<Child, () => void>();

	constructor(capacity: () => number) {
		this.capacity = capacity;
	}

	/** Resolves when the child has a slot, or has ended without one. */
	take(child: Child): Promise<void> {
		const { signal } = child.run;
		if (signal.aborted) return Promise.resolve();
		return new Promise((resolve) => {
			const earlier = this.waiting.get(child);
			const proceed = (): void => {
				signal.removeEventListener("abort", proceed);
				this.waiting.delete(child);
				earlier?.();
				resolve();
			};
			signal.addEventListener("abort", proceed);
			this.waiting.set(child, proceed);
			this.fill();
		});
	}

	free(child: Child): void {
		this.holders.delete(child);
		this.fill();
	}

	private fill(): void {
		for (const [child, proceed] of this.waiting) {
			if (this.holders.size >= this.capacity()) return;
			this.holders.add(child);
			proceed();
		}
	}
}
