/**
 * Other extensions in our place. A tool whose name another extension has stands back by itself. Three of the packages
 * that we replace would also clash over commands and servers, so beside one of those its whole feature stands back.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_DIR_NAME, type ExtensionAPI, getAgentDir, type SourceInfo } from "@earendil-works/pi-coding-agent";
import { piFlags } from "../pi/argv.ts";
import type { FeatureName, Problem } from "./contracts.ts";
import { attempt } from "./errors.ts";
import { displayPath, readUserFile } from "./files.ts";

export const FEATURE_TOOLS: Record<FeatureName, string[]> = {
	mcp: ["mcp"],
	web: ["web_search", "web_fetch"],
	subagents: ["subagent"],
	todos: ["todo"],
	questions: ["ask_user_question"],
};

/** The packages, and the examples that ship with Pi. */
const RIVAL_NAMES: Partial<Record<FeatureName, RegExp>> = {
	mcp: /pi-mcp-adapter/,
	subagents: /pi-subagents|extensions[\\/]+subagent\b/,
	todos: /rpiv-todo|extensions[\\/]+todo\b/,
};

/** The text of a folder's settings and the names of its extensions. Pi loads none from a place that it cannot read. */
function extensionsMentionedIn(folder: string): string[] {
	const settings = attempt(() => readUserFile(join(folder, "settings.json"))) ?? "";
	const names = attempt(() => readdirSync(join(folder, "extensions"))) ?? [];
	return [settings, ...names.map((name) => `extensions/${name}`)];
}

/** A quick guess from the command line, settings and extension folders. A wrong yes only delays a feature. */
export function suspectRivals(cwd: string): (feature: FeatureName) => boolean {
	const mentions = [getAgentDir(), join(cwd, CONFIG_DIR_NAME)].flatMap(extensionsMentionedIn);
	const text = [...(piFlags().extensions ?? []), ...mentions].join(" ");
	return (feature) => RIVAL_NAMES[feature]?.test(text) ?? false;
}

/** The name that `pi remove` takes. Settings give a local package's path from their own folder, not the user's. */
function packageName({ source, baseDir }: SourceInfo): string {
	return source.startsWith(".") && baseDir ? baseDir : source;
}

/** How the user gets rid of that extension. */
function removal(info: SourceInfo): string {
	const { scope, origin, path } = info;
	if (scope === "temporary") return `Start Pi without "-e ${displayPath(path)}"`;
	const local = scope === "project" ? "-l " : "";
	if (origin === "package") return `Run "pi remove ${local}${packageName(info)}" and restart Pi`;
	return `Remove ${displayPath(path)} and restart Pi`;
}

const displayName = ({ origin, source, path }: SourceInfo): string => displayPath(origin === "package" ? source : path);

/** The loaded extension that holds a whole feature's place, if any. Ask before registering the feature. */
export function findRival(pi: ExtensionAPI, feature: FeatureName): Problem | undefined {
	const commands = pi.getCommands().filter(({ source }) => source === "extension");
	const sources = [...pi.getAllTools(), ...commands].map(({ sourceInfo }) => sourceInfo);
	const rival = sources.find(({ path }) => RIVAL_NAMES[feature]?.test(path));
	if (!rival) return undefined;
	return {
		message: `Our ${feature} feature is off: it would clash with ${displayName(rival)}.`,
		cure: `${removal(rival)}, or keep it and set "${feature}": false in pi-essentials.json.`,
	};
}

/** For `/essentials`: why the model does not have one of our tools. */
export function describeTakenTool(tool: string, owner: SourceInfo): string {
	return `stands back, as ${displayName(owner)} has a ${tool}. To use ours: ${removal(owner)}.`;
}
