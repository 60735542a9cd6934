/** Runs a child's command in its own folder, and without the parent's secrets. */
import { dirname, join } from "node:path";
import {
	type BashSpawnContext,
	createBashToolDefinition,
	createPowerShellToolDefinition,
	type ExtensionToolContext,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { Host } from "../../core/host.ts";
import { powerShellQuote, shellQuote } from "../../core/quoting.ts";
import { textOf } from "../../core/text.ts";
import type { AllowedCall, ToolResult } from "../../pi/intercept.ts";
import { aimCommand } from "./commands.ts";
import { GIT_LOCATION, GLOBAL_GIT_SETTINGS, type Place } from "./place.ts";
import { secretNames, without } from "./secrets.ts";

type ShellHost = Pick<Host, "pi" | "tools" | "config">;

const isBuiltIn = ({ tools }: ShellHost, name: string): boolean =>
	(tools.ownerOf(name)?.source ?? "builtin") === "builtin";

/** Runs a child's call in its place. */
export function runShell(
	host: ShellHost,
	call: AllowedCall,
	{ cwd, copy }: Place,
	parentCwd: string,
): Promise<ToolResult> {
	const secrets = secretNames(process.env, host.config.subagents.keepEnv);
	if (!copy) return runIn(host, call, { cwd, parentCwd, unwanted: secrets });
	const command = aimCommand(call.name, String(call.args.command), copy);
	// Were the copy's `.git` removed, git would look for a repository further up.
	const added = {
		GIT_CEILING_DIRECTORIES: dirname(copy.path),
		GIT_CONFIG_GLOBAL: join(copy.path, GLOBAL_GIT_SETTINGS),
	};
	const unwanted = [...secrets, ...GIT_LOCATION];
	return runIn(host, { ...call, args: { ...call.args, command } }, { cwd, parentCwd, unwanted, added });
}

/** The parent's `bash`, for commands that no model wrote. No gate is asked about them, but a sandbox holds them. */
export interface OwnShell {
	/** Whether it comes from another extension, and is switched on. */
	maybeSandboxed: boolean;
	/** Rejects with the output if the command fails. */
	run(command: string, cwd: string, signal: AbortSignal): Promise<void>;
}

export function ownShell(host: ShellHost, ctx: ExtensionToolContext): OwnShell {
	const shell = ctx.tools.find(({ name }) => name === "bash");
	return {
		maybeSandboxed: shell !== undefined && !isBuiltIn(host, "bash"),
		async run(command, cwd, signal) {
			const run: AllowedCall["run"] = (args, substitute) => {
				if (substitute) return substitute.execute("", args, signal, undefined, ctx);
				return shell?.execute("", args, signal) ?? Promise.reject(new Error("bash is switched off for now."));
			};
			const setting = { cwd, parentCwd: ctx.cwd, unwanted: GIT_LOCATION };
			const result = await runIn(host, { name: "bash", args: { command }, run }, setting);
			if (result.isError) throw new Error(textOf(result.content));
		},
	};
}

interface Setting {
	cwd: string;
	parentCwd: string;
	/** The variables to take away, and to add. */
	unwanted: string[];
	added?: Record<string, string>;
}

function runIn(host: ShellHost, { name, args, run }: AllowedCall, setting: Setting): Promise<ToolResult> {
	const { cwd, parentCwd, unwanted, added = {} } = setting;
	if (isBuiltIn(host, name)) {
		const spawnHook = (spawn: BashSpawnContext): BashSpawnContext => ({
			...spawn,
			cwd,
			env: { ...without(spawn.env, unwanted), ...added },
		});
		if (name === "powershell") return run(args, createPowerShellToolDefinition(cwd, { spawnHook }));
		const settings = SettingsManager.inMemory(host.pi.getSettings());
		const options = { spawnHook, shellPath: settings.getShellPath(), commandPrefix: settings.getShellCommandPrefix() };
		return run(args, createBashToolDefinition(cwd, options));
	}

	// Another extension owns the shell, so the command is all that we can change.
	const unset = unwanted.filter((variable) => /^[a-z_]\w*$/i.test(variable));
	const isBash = name === "bash";
	const prefix = unset.map((variable) => (isBash ? `unset ${variable}` : `$env:${variable} = $null`));
	if (isBash) prefix.push(...Object.entries(added).map(([key, value]) => `export ${key}=${shellQuote(value)}`));
	if (cwd !== parentCwd && isBash) prefix.push(`cd ${shellQuote(cwd)} || exit`);
	if (cwd !== parentCwd && !isBash) prefix.push(`Set-Location -ErrorAction Stop -LiteralPath ${powerShellQuote(cwd)}`);
	return run({ ...args, command: [...prefix, args.command].join("\n") });
}
