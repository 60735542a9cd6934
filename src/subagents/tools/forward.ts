/** Runs a child's tool calls as the parent's own, so that the parent's gates, modes and connections all apply. */
import { AsyncLocalStorage } from "node:async_hooks";
import type { ExtensionToolContext, ToolInfo } from "@earendil-works/pi-coding-agent";
import { abortable } from "../../core/abortable.ts";
import { type Fields, isRecord } from "../../core/args.ts";
import { failedResult } from "../../core/errors.ts";
import type { Host } from "../../core/host.ts";
import { textOf } from "../../core/text.ts";
import { type AllowedCall, Interceptor, type ToolResult } from "../../pi/intercept.ts";
import type { Child } from "../children/child.ts";
import type { SharedTool } from "../runners/runner.ts";
import { canBeAimed, chooseTools, fitsCopy, parentHas } from "./access.ts";
import { commandForGates, relativePaths } from "./commands.ts";
import { Gates } from "./gates.ts";
import { Loans } from "./loans.ts";
import { filterLookup, widenLookup } from "./lookups.ts";
import {
	absolutePath,
	FILE_TOOLS,
	followLinks,
	inProject,
	LOOKUPS,
	type Place,
	pathForGates,
	pathInCopy,
	SHELLS,
	WRITERS,
} from "./place.ts";
import { type OwnShell, ownShell, runShell } from "./shell.ts";

/** A forwarded call, as the code that runs inside it sees it. */
interface Forwarded {
	child?: Child;
	/** Set if the call has a lookup tool on loan. */
	giveBack?(): void;
}

const STOPPED = "The subagent was stopped.";

/** The call as the parent would have made it, for the project's own files. */
function argumentsForGates(name: string, args: Fields, place: Place, parentCwd: string): Fields {
	if (name === "bash" && place.copy && typeof args.command === "string") {
		return { ...args, command: commandForGates(args.command, place.copy) };
	}
	if (!FILE_TOOLS.includes(name) || (!place.copy && place.cwd === parentCwd)) return args;
	const path = pathForGates(String(args.path || "."), place, parentCwd);
	return path === "." && !args.path ? args : { ...args, path };
}

/** The paths in a command that gates would misread, as they take it to run in the parent's folder. */
function misreadPaths(name: string, args: unknown, place: Place, parentCwd: string): string[] {
	if (name !== "bash" || !isRecord(args)) return [];
	if (followLinks(inProject(place.cwd, place.copy)) === followLinks(parentCwd)) return [];
	return relativePaths(String(args.command), place.cwd).map((path) => pathForGates(path, place, parentCwd));
}

export class Forwarder {
	private readonly host: Host;
	private readonly current = new AsyncLocalStorage<Forwarded>();
	private readonly interceptor: Interceptor;
	private readonly loans: Loans;
	private dialogsOpened = 0;

	constructor(host: Host) {
		this.host = host;
		this.interceptor = new Interceptor(host.pi, [...FILE_TOOLS, ...SHELLS]);
		this.loans = new Loans(host);
		// A loan ends when Pi has found the tool. A switch of mode would take a longer one for the user's choice.
		host.pi.on("tool_call", () => this.current.getStore()?.giveBack?.());
		host.pi.on("ui_prompt_start", () => void this.dialogsOpened++);
	}

	/** The child whose tool call is running. */
	get caller(): Child | undefined {
		return this.current.getStore()?.child;
	}

	asMainAgent(work: () => void): void {
		this.current.run({}, work);
	}

	hiddenTools(declared: readonly { name: string }[]): string[] {
		return this.loans.hiddenTools(declared);
	}

	gates(ctx: ExtensionToolContext, signal: AbortSignal | undefined): Gates {
		return new Gates(this.interceptor, ctx, signal);
	}

	toolsFor(child: Child, ctx: ExtensionToolContext): SharedTool[] {
		const callable = new Map(ctx.tools.map((tool) => [tool.name, tool]));
		return this.offered(child, ctx)
			.filter((tool) => this.fits(tool, child))
			.map(({ name, description, parameters, promptGuidelines }) => {
				const { prepareArguments, executionMode, constrainedSampling } = callable.get(name) ?? {};
				const declared = { name, description, parameters, promptGuidelines };
				return { ...declared, prepareArguments, executionMode, constrainedSampling };
			});
	}

	/** The tools that the child would have in place, but that could change the user's files from its copy. */
	withheldFrom(child: Child, ctx: ExtensionToolContext): string[] {
		return this.offered(child, ctx).flatMap((tool) => (this.fits(tool, child) ? [] : tool.name));
	}

	/**
	 * Runs any tool that the main agent has, in the child's place. Never rejects, and returns as soon as the child ends,
	 * even if the tool ignores its signal.
	 */
	async call(child: Child, ctx: ExtensionToolContext, name: string, args: unknown): Promise<ToolResult> {
		const { run, place } = child;
		const context: Forwarded = { child };
		try {
			const needsFiles = FILE_TOOLS.includes(name) || SHELLS.includes(name) || name === "subagent";
			if (needsFiles && place.copy) await abortable(place.copy.ready(!FILE_TOOLS.includes(name)), run.signal);
			if (!run.active) return failedResult(STOPPED);
			const forwarding = this.current.run(context, () => this.forward(child, ctx, name, args));
			const result = await abortable(forwarding, run.signal);
			const notes = place.copy?.notes.splice(0) ?? [];
			return { ...result, content: [...result.content, ...notes.map((text) => ({ type: "text" as const, text }))] };
		} catch (error) {
			return failedResult(run.active ? error : STOPPED);
		} finally {
			// What the call left behind, such as a server's connection, keeps this context but is no longer the child's.
			context.child = undefined;
			context.giveBack?.();
		}
	}

	/** The parent's `bash` for commands that no model wrote. */
	ownShell(ctx: ExtensionToolContext): OwnShell {
		return ownShell(this.host, ctx);
	}

	private offered({ job, parent }: Child, ctx: ExtensionToolContext): ToolInfo[] {
		const all = this.host.pi.getAllTools();
		// Only the output of Pi's own lookups can be held to the gates on `read`.
		const lendable = all.filter(({ name, sourceInfo }) => LOOKUPS.includes(name) && sourceInfo.source === "builtin");
		const names = chooseTools(job.agent, {
			callable: parent?.tools ?? [...ctx.tools, ...lendable].map(({ name }) => name),
			active: parent?.tools ?? this.loans.parentTools(),
			allowNested: this.host.config.subagents.allowNested,
		});
		return all.filter(({ name }) => names.includes(name));
	}

	private fits(tool: ToolInfo, { job, place }: Child): boolean {
		return !(job.isolated || place.copy) || fitsCopy(tool, job.agent);
	}

	private async forward(child: Child, ctx: ExtensionToolContext, name: string, args: unknown): Promise<ToolResult> {
		const { place, run } = child;
		const active = this.loans.parentTools();
		// Asked at each call, as another extension may take a tool's name at any time.
		const tool = this.host.pi.getAllTools().find((tool) => tool.name === name);
		const lent = LOOKUPS.includes(name) && !active.includes(name);
		const usable = tool && this.fits(tool, child) && (!lent || tool.sourceInfo.source === "builtin");
		if (!usable || !parentHas(name, active)) return failedResult(`${name} is switched off for now.`);

		const misread = misreadPaths(name, args, place, ctx.cwd);
		const refusal = misread.length > 0 ? await this.gates(ctx, run.signal).shellRefusal(misread) : undefined;
		if (refusal !== undefined) return failedResult(refusal);

		const shown = isRecord(args) && canBeAimed(tool) ? argumentsForGates(name, args, place, ctx.cwd) : args;
		const context = this.current.getStore();
		if (lent && context) context.giveBack = this.loans.borrow(name);
		return this.interceptor.call(ctx, { name, args: shown }, run.signal, (call) => {
			if (SHELLS.includes(call.name)) return runShell(this.host, call, place, ctx.cwd);
			const path = absolutePath(String(call.args.path || "."), ctx.cwd);
			const actual = place.copy ? pathInCopy(call.name, path, place.copy) : path;
			const aimed = place.copy ? { ...call.args, path: actual } : call.args;
			// An extension that formats or checks a file after it is written must get the copy's.
			if (WRITERS.includes(call.name)) Object.assign(call.args, aimed);
			return lent ? this.runLookup(call, aimed, actual, this.gates(ctx, run.signal)) : call.run(aimed);
		});
	}

	private async runLookup({ name, args, run }: AllowedCall, aimed: Fields, actual: string, gates: Gates) {
		const { content } = await run(widenLookup(name, aimed));
		const lookup = { name, args, shown: String(args.path || "."), actual };
		const text = await filterLookup(textOf(content), lookup, { gates, questions: () => this.dialogsOpened });
		return { content: [{ type: "text" as const, text }], details: undefined };
	}
}
