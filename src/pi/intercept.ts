/**
 * Steps in between the gates and a tool, for one call, whichever extension owns the tool. Permission extensions see the
 * arguments as they were given, and the tool runs with others, or not at all.
 *
 * It leans on two things that Pi does not promise: `ctx.tools` holds the very objects whose `execute` Pi calls, and
 * `execute` gets the very signal that `ctx.executeTool` was given. Pi makes those objects anew whenever a tool is
 * registered, so a call that might reach a new one is blocked and made again. If a tool ever runs without being
 * intercepted, that call fails, and so does every later one.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import type { AgentTool, AgentToolResult } from "@earendil-works/pi-agent-core";
import type { ExtensionAPI, ExtensionToolContext, ToolDefinition } from "@earendil-works/pi-coding-agent";

export type ToolResult = AgentToolResult<unknown>;
type Arguments = Record<string, unknown>;

/** A call that the gates have allowed. */
export interface AllowedCall {
	name: string;
	/** The object that `tool_result` handlers will get as `input`. */
	args: Arguments;
	/** Runs the tool, or `substitute` in its place. */
	// biome-ignore lint/suspicious/noExplicitAny: each tool has its own arguments and details
	run(args: Arguments, substitute?: ToolDefinition<any, any>): Promise<ToolResult>;
}

export type Intercept = (call: AllowedCall) => Promise<ToolResult>;

interface Held {
	ctx: ExtensionToolContext;
	intercept: Intercept;
	reached?: boolean;
}

interface Attempt {
	/** Set until the call has passed our own gate. */
	name?: string;
	isCurrent(): boolean;
	missed?: boolean;
}

const MAX_ATTEMPTS = 3;
const UNSUPPORTED = "This Pi does not let a subagent's calls be redirected. Update pi-essentials.";

export class Interceptor {
	private readonly names: string[];
	private readonly attempts = new AsyncLocalStorage<Attempt>();
	private readonly intercepts = new WeakMap<AbortSignal, Held>();
	private readonly wrapped = new WeakSet<AgentTool>();
	private bypassed = false;

	/** Only the tools with these `names` are intercepted. */
	constructor(pi: ExtensionAPI, names: string[]) {
		this.names = names;
		pi.on("tool_call", ({ toolName }) => {
			const attempt = this.attempts.getStore();
			if (attempt?.name !== toolName) return undefined;
			attempt.name = undefined;
			attempt.missed = !attempt.isCurrent();
			return attempt.missed ? { block: true, reason: UNSUPPORTED } : undefined;
		});
	}

	/** `ctx.executeTool`, with `intercept` in place of the tool, and of those that it calls in turn. */
	async call(
		ctx: ExtensionToolContext,
		{ name, args }: { name: string; args: unknown },
		stop: AbortSignal | undefined,
		intercept: Intercept,
	): Promise<ToolResult> {
		if (this.bypassed) throw new Error(UNSUPPORTED);
		const signal = AbortSignal.any(stop ? [stop] : []);
		const held: Held = { ctx, intercept };
		this.intercepts.set(signal, held);
		const find = (): AgentTool | undefined => ctx.tools.find((tool) => tool.name === name);
		for (let count = 1; ; count++) {
			for (const tool of ctx.tools) if (this.names.includes(tool.name)) this.wrap(tool);
			const expected = find();
			const attempt: Attempt = { isCurrent: () => find() === expected };
			if (this.names.includes(name)) attempt.name = name;
			const { result, isError } = await this.attempts.run(attempt, () => ctx.executeTool(name, args, { signal }));
			attempt.name = undefined;
			if (this.names.includes(name) && !isError && !held.reached) {
				this.bypassed = true;
				throw new Error(`${name} ran as the main agent's own call. ${UNSUPPORTED}`);
			}
			if (!attempt.missed || count === MAX_ATTEMPTS) return { ...result, isError };
		}
	}

	private wrap(tool: AgentTool): void {
		if (this.wrapped.has(tool)) return;
		this.wrapped.add(tool);
		const { name, execute } = tool;
		tool.execute = (id, args, signal, onUpdate) => {
			const held = signal && this.intercepts.get(signal);
			if (!held) return execute(id, args, signal, onUpdate);
			held.reached = true;
			const run: AllowedCall["run"] = (changed, substitute) =>
				substitute?.execute(id, changed, signal, onUpdate, held.ctx) ?? execute(id, changed, signal, onUpdate);
			return held.intercept({ name, args: args as Arguments, run });
		};
	}
}
