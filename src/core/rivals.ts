/**
 * The extensions that we replace. Pi refuses to start when two extensions register one tool while loading, so a feature
 * whose rival may be installed waits for the session, where Pi can say for sure.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_DIR_NAME, type ExtensionAPI, getAgentDir, type SourceInfo } from "@earendil-works/pi-coding-agent";
import type { FeatureName, Problem } from "./contracts.ts";
import { displayPath, readUserFile } from "./files.ts";

export const FEATURE_TOOLS: Record<FeatureName, string[]> = {
	mcp: ["mcp"],
	web: ["web_search", "web_fetch"],
	subagents: ["subagent"],
	todos: ["todo"],
	questions: ["ask_user_question"],
};

/** The five packages, and the examples that ship with Pi. */
const RIVAL_NAMES: Record<FeatureName, RegExp> = {
	mcp: /pi-mcp-adapter/,
	web: /pi-web-access/,
	subagents: /pi-subagents|extensions[\\/]+subagent\b/,
	todos: /rpiv-todo|extensions[\\/]+todo\b/,
	questions: /rpiv-ask-user-question/,
};

function orNothing(read: () => string | undefined): string {
	try {
		return read() ?? "";
	} catch {
		// Pi loads no extension from a place that is missing or unreadable.
		return "";
	}
}

/** A quick guess from the command line, settings and extension folders. A wrong yes only delays a feature. */
export function suspectRivals(cwd: string): (feature: FeatureName) => boolean {
	const mentions = [getAgentDir(), join(cwd, CONFIG_DIR_NAME)].flatMap((folder) => [
		orNothing(() => readUserFile(join(folder, "settings.json"))),
		orNothing(() =>
			readdirSync(join(folder, "extensions"))
				.map((name) => `extensions/${name}`)
				.join(" "),
		),
	]);
	const text = [...process.argv, ...mentions].join(" ");
	return (feature) => RIVAL_NAMES[feature].test(text);
}

/** Settings name a local package by a path from their own folder, which `pi remove` would read from the user's. */
function packageName({ source, baseDir }: SourceInfo): string {
	return source.startsWith(".") && baseDir ? baseDir : source;
}

function removal(info: SourceInfo): string {
	const { scope, origin, path } = info;
	if (scope === "temporary") return `Start Pi without "-e ${displayPath(path)}"`;
	if (origin === "package")
		return `Run "pi remove ${scope === "project" ? "-l " : ""}${packageName(info)}" and restart Pi`;
	return `Remove ${displayPath(path)} and restart Pi`;
}

/** The loaded extension that holds a feature's place, if any. Ask before registering the feature. */
export function findRival(pi: ExtensionAPI, feature: FeatureName): Problem | undefined {
	const tools = pi.getAllTools();
	const commands = pi.getCommands().filter(({ source }) => source === "extension");
	const rival =
		tools.find(({ name }) => FEATURE_TOOLS[feature].includes(name)) ??
		[...tools, ...commands].find(({ sourceInfo }) => RIVAL_NAMES[feature].test(sourceInfo.path));
	if (!rival) return undefined;
	const { sourceInfo } = rival;
	const name = displayPath(sourceInfo.origin === "package" ? sourceInfo.source : sourceInfo.path);
	return {
		message: `Our ${feature} feature is off: it would clash with ${name}.`,
		cure: `${removal(sourceInfo)}, or keep it and set "${feature}": false in pi-essentials.json.`,
	};
}
