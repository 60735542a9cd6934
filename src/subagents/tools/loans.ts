/** Lends `grep`, `find` and `ls`, which Pi leaves off. Only an active tool can be called, so each is on for a moment. */
import type { Host } from "../../core/host.ts";

export class Loans {
	private readonly host: Pick<Host, "pi" | "tools">;
	/** The tools that we have switched on, with the calls that still need each. */
	private readonly open = new Map<string, number>();

	constructor(host: Pick<Host, "pi" | "tools">) {
		this.host = host;
	}

	/** The tools that the main agent has in its own right. */
	parentTools(): string[] {
		return this.host.pi.getActiveTools().filter((name) => !this.open.get(name));
	}

	/** Keeps the parent's requests as they were, whether or not a loan happened to be open during one. */
	hiddenTools(declared: readonly { name: string }[]): string[] {
		const hidden = [...this.open].filter(([name, calls]) => calls > 0 || !declared.some((tool) => tool.name === name));
		return hidden.map(([name]) => name);
	}

	/** Returns how to give the tool back, which may be called more than once. */
	borrow(name: string): () => void {
		this.open.set(name, (this.open.get(name) ?? 0) + 1);
		this.host.tools.activate(name);
		let returned = false;
		return () => {
			if (returned) return;
			returned = true;
			const left = (this.open.get(name) ?? 1) - 1;
			this.open.set(name, left);
			if (left === 0) this.host.tools.deactivate(name);
		};
	}
}
