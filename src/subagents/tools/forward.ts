/** Runs a child's tool calls as the parent's own, so that the parent's gates, modes and connections all apply. */
import { AsyncLocalStorage } from "node:async_hooks";
import {
	type AgentToolResult,
	type BashSpawnContext,
	createBashToolDefinition,
	createPowerShellToolDefinition,
	type ExtensionToolContext,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { type Fields, isRecord } from "../../core/args.ts";
import type { Host } from "../../core/host.ts";
import { errorMessage } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { Declaration } from "../runners/runner.ts";
import { chooseTools, LOOKUPS, parentHas } from "./access.ts";
import { FILE_TOOLS, GIT_LOCATION, inside, placePath, powerShellQuote, shellQuote } from "./place.ts";
import { secretNames, without } from "./secrets.ts";

/** A forwarded call, as the code that runs inside it sees it. */
interface Forwarded {
	child?: Child;
	/** Set while the call has a lookup tool on loan. */
	borrowed?: string;
}

type Result = AgentToolResult<unknown>;

export const failure = (text: string): Result => ({ content: [{ type: "text", text }], details: {}, isError: true });

export class Forwarder {
	private readonly host: Host;
	private readonly current = new AsyncLocalStorage<Forwarded>();
	/** Lookup tools that we have switched on, with the calls that still need each. */
	private readonly loans = new Map<string, number>();

	constructor(host: Host) {
		this.host = host;
		// A loan ends at `tool_call`, when Pi has found the tool. A switch of mode would take a longer one for the user's choice.
		host.pi.on("tool_call", () => this.giveBack(this.current.getStore()));
	}

	/** The child whose tool call is running. */
	get caller(): Child | undefined {
		return this.current.getStore()?.child;
	}

	asMainAgent(work: () => void): void {
		this.current.run({}, work);
	}

	/** Keeps the parent's requests as they were, whether or not a loan happened to be open during one. */
	hiddenTools(declared: readonly { name: string }[]): string[] {
		const hidden = [...this.loans].filter(([name, calls]) => calls > 0 || !declared.some((tool) => tool.name === name));
		return hidden.map(([name]) => name);
	}

	toolsFor({ job, parent }: Child, ctx: ExtensionToolContext): (Declaration & { promptGuidelines?: string[] })[] {
		const { pi, config } = this.host;
		const callable = new Map(ctx.tools.map((tool) => [tool.name, tool]));
		const held = parent?.tools;
		const names = chooseTools(job.agent, {
			callable: held ?? [...callable.keys(), ...LOOKUPS],
			active: held ?? this.parentTools(),
			allowNested: config.subagents.allowNested,
		});
		return pi
			.getAllTools()
			.filter(({ name }) => names.includes(name))
			.map(({ name, description, parameters, promptGuidelines }) => {
				const { prepareArguments, executionMode } = callable.get(name) ?? {};
				return { name, description, parameters, promptGuidelines, prepareArguments, executionMode };
			});
	}

	/**
	 * Runs any tool that the main agent has, in the child's place. Never rejects, and returns as soon as the child ends,
	 * even if the tool ignores its signal.
	 */
	async call(child: Child, ctx: ExtensionToolContext, name: string, args: unknown): Promise<Result> {
		if (!child.run.active) return failure("The subagent was stopped.");
		const active = this.parentTools();
		if (!parentHas(name, active)) return failure(`${name} is switched off for now.`);
		const signal = AbortSignal.any([child.run.signal]);
		const context: Forwarded = { child };
		if (LOOKUPS.includes(name) && !active.includes(name)) this.borrow(name, context);
		let stop = (): void => {};
		try {
			const placed = isRecord(args) ? this.place(child, name, args, ctx.cwd) : args;
			return await new Promise<Result>((resolve, reject) => {
				stop = () => resolve(failure("The subagent was stopped."));
				signal.addEventListener("abort", stop);
				this.current
					.run(context, () => ctx.executeTool(name, placed, { signal }))
					.then(({ result, isError }) => resolve({ ...result, isError }), reject);
			});
		} catch (error) {
			return failure(errorMessage(error));
		} finally {
			signal.removeEventListener("abort", stop);
			// What the call left behind, such as a server's connection, keeps this context but is no longer the child's.
			context.child = undefined;
			this.giveBack(context);
		}
	}

	private parentTools(): string[] {
		return this.host.pi.getActiveTools().filter((name) => !this.loans.get(name));
	}

	/** Only an active tool can be called, so a lookup tool is switched on for the start of the call. */
	private borrow(name: string, call: Forwarded): void {
		call.borrowed = name;
		this.loans.set(name, (this.loans.get(name) ?? 0) + 1);
		this.host.tools.activate(name);
	}

	private giveBack(call: Forwarded | undefined): void {
		if (!call?.borrowed) return;
		const name = call.borrowed;
		call.borrowed = undefined;
		const left = (this.loans.get(name) ?? 1) - 1;
		this.loans.set(name, left);
		if (left === 0) this.host.tools.deactivate(name);
	}

	private place(child: Child, name: string, args: Fields, parentCwd: string): Fields {
		const { cwd, worktree } = child.place;
		if (FILE_TOOLS.includes(name) && worktree) {
			const path = placePath(name, typeof args.path === "string" ? args.path : ".", child.place);
			if (name === "write" && inside(worktree.path, path)) worktree.written.add(path);
			return { ...args, path };
		}
		if ((name !== "bash" && name !== "powershell") || this.takeOverShell(name, parentCwd)) return args;
		// Another extension owns the shell, so the command is all that we can change.
		const unset = this.unwanted(child, process.env).filter((variable) => /^[a-z_]\w*$/i.test(variable));
		const prefix =
			name === "bash"
				? [unset.length > 0 && `unset ${unset.join(" ")}`, worktree && `cd ${shellQuote(cwd)} || exit`]
				: [
						...unset.map((variable) => `$env:${variable} = $null`),
						worktree && `Set-Location -ErrorAction Stop -LiteralPath ${powerShellQuote(cwd)}`,
					];
		return { ...args, command: [...prefix.filter(Boolean), args.command].join("\n") };
	}

	private unwanted(child: Child, env: NodeJS.ProcessEnv): string[] {
		return [...secretNames(env, this.host.config.subagents.keepEnv), ...(child.place.worktree ? GIT_LOCATION : [])];
	}

	/** Swaps Pi's shell tool for the same with a hook. Gates then see the child's command as it was written. */
	private takeOverShell(name: "bash" | "powershell", cwd: string): boolean {
		const { pi, tools } = this.host;
		const owner = tools.ownerOf(name);
		// Asked at each call, as another extension may take the shell at any time.
		if (owner?.source !== "builtin") return owner?.path === tools.ownerOf("subagent")?.path;
		const spawnHook = (spawn: BashSpawnContext): BashSpawnContext => {
			const child = this.caller;
			return child
				? { ...spawn, cwd: child.place.cwd, env: without(spawn.env, this.unwanted(child, spawn.env)) }
				: spawn;
		};
		const settings = SettingsManager.inMemory(pi.getSettings());
		const bash = { spawnHook, shellPath: settings.getShellPath(), commandPrefix: settings.getShellCommandPrefix() };
		const shell =
			name === "bash" ? createBashToolDefinition(cwd, bash) : createPowerShellToolDefinition(cwd, { spawnHook });
		tools.register(shell);
		return true;
	}
}
