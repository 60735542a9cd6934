/**
 * Registers tools and changes which are active. Nothing else may call `pi.registerTool` or `pi.setActiveTools`.
 *
 * It leans on three things that Pi does not promise:
 * - Pi exits when two extensions register one name while loading. It compares the names given at registration, but
 *   builds its registry from the definitions as they are later. So our tools register under an alias and are renamed.
 *   Registering later would be simpler, but would slip past an extension that restricts the tools at start.
 * - Registering in a running session turns all of `--tools` back on, even in plan mode.
 * - It also rebuilds the whole registry for each tool, which makes a batch quadratic. Pi keeps one tool a name, so
 *   during a batch those that are not in use share one.
 */
import type { ExtensionAPI, SourceInfo, ToolDefinition } from "@earendil-works/pi-coding-agent";

// biome-ignore lint/suspicious/noExplicitAny: each tool has its own arguments and details
export type AnyTool = ToolDefinition<any, any>;

const alias = (name: string): string => `essentials_${name}`;
const PARKED = alias("parked");

export class Tools {
	/** The names of our tools that another extension owns, with that extension. */
	readonly taken = new Map<string, SourceInfo>();
	private readonly pi: ExtensionAPI;
	private readonly adapt: (tool: AnyTool) => AnyTool;
	/** The objects that Pi holds for our declared tools, by real name. */
	private readonly declared = new Map<string, AnyTool>();
	/** The same for the rest. */
	private readonly registered = new Map<string, AnyTool>();
	private suspended: string[] = [];
	/** Until the session starts, asking Pi about its tools throws. */
	private running = false;

	/** Every tool passes through `adapt` on its way to Pi. */
	constructor(pi: ExtensionAPI, adapt = (tool: AnyTool): AnyTool => tool) {
		this.pi = pi;
		this.adapt = adapt;
	}

	/** Registers or updates one of the tools that the model sees. It stands back if another extension has the name. */
	declare: ExtensionAPI["registerTool"] = (given) => {
		const tool = this.adapt(given);
		const { name } = tool;
		if (this.taken.has(name)) return;
		const held = this.declared.get(name);
		if (held) {
			Object.assign(held, tool);
			if (this.running) this.keepingToolsOff(() => this.pi.registerTool(held));
			return;
		}
		const owner = this.running ? this.ownerOf(name) : undefined;
		if (owner) {
			this.taken.set(name, owner);
			return;
		}
		const definition = { ...tool, name: this.running ? name : alias(name) };
		this.declared.set(name, definition);
		this.keepingToolsOff(() => this.pi.registerTool(definition));
		definition.name = name;
	};

	/** Registers tools under their own names, such as those of an MCP server. What is switched off stays off. */
	register(...tools: AnyTool[]): void {
		this.keepingToolsOff(() => {
			this.park([...this.registered.values()]);
			try {
				for (const tool of tools) {
					const definition = { ...this.adapt(tool) };
					this.pi.registerTool(definition);
					this.registered.set(tool.name, definition);
					this.park([definition]);
				}
			} finally {
				for (const [name, definition] of this.registered) definition.name = name;
				// Any registration makes Pi rebuild its registry.
				const [any] = this.registered.values();
				if (any) this.pi.registerTool(any);
			}
		});
	}

	activate(...names: string[]): void {
		const active = this.pi.getActiveTools();
		const missing = names.filter((name) => !active.includes(name));
		if (missing.length > 0) this.pi.setActiveTools([...active, ...missing]);
	}

	/** Leaves alone a tool that another extension has in place of ours. */
	deactivate(...names: string[]): void {
		this.remove(names.filter((name) => !this.taken.has(name)));
	}

	/** Keeps exactly these tools inactive, and restores those suspended before. Pi cannot unregister a tool. */
	suspend(names: string[]): void {
		const wereActive = [...this.pi.getActiveTools(), ...this.suspended];
		this.activate(...this.suspended.filter((name) => !names.includes(name)));
		this.suspended = names.filter((name) => wereActive.includes(name));
		this.deactivate(...this.suspended);
	}

	/** The extension whose tool of that name is in force, or Pi itself with the source `builtin`. */
	ownerOf(name: string): SourceInfo | undefined {
		return this.pi.getAllTools().find((tool) => tool.name === name)?.sourceInfo;
	}

	/** Call it when the session starts. Pi lists one tool a name, so ours step aside to show what is behind them. */
	yieldTakenNames(): void {
		this.running = true;
		const ours = [...this.declared].filter(([name]) => !this.taken.has(name));
		const anyOfOurs = ours[0]?.[1];
		if (!anyOfOurs) return;
		const active = this.pi.getActiveTools();
		const exposures = ours.map(([, tool]) => tool.exposure);
		for (const [name, tool] of ours) Object.assign(tool, { name: alias(name), exposure: "hidden" });
		// Any registration makes Pi rebuild its registry.
		this.pi.registerTool(anyOfOurs);
		for (const [index, [name, tool]] of ours.entries()) {
			const owner = this.ownerOf(name);
			if (owner) this.taken.set(name, owner);
			else Object.assign(tool, { name, exposure: exposures[index] });
		}
		this.pi.registerTool(anyOfOurs);
		this.pi.setActiveTools(active);
	}

	private park(tools: AnyTool[]): void {
		if (!this.running) return;
		const active = new Set(this.pi.getActiveTools());
		for (const tool of tools) {
			if (tool.exposure === "deferred" && !active.has(tool.name)) tool.name = PARKED;
		}
	}

	private keepingToolsOff(register: () => void): void {
		const off = this.running ? this.switchedOff() : [];
		register();
		if (off.length > 0) this.remove(off);
	}

	private switchedOff(): string[] {
		const active = this.pi.getActiveTools();
		return this.pi
			.getAllTools()
			.filter(({ name, exposure }) => (exposure === "direct" || exposure === "model-only") && !active.includes(name))
			.map(({ name }) => name);
	}

	private remove(names: string[]): void {
		const active = this.pi.getActiveTools();
		const kept = active.filter((name) => !names.includes(name));
		if (kept.length < active.length) this.pi.setActiveTools(kept);
	}
}
