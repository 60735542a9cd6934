/** Living beside Pi's built-in MCP support, which ours replaces when a config file names a server. */
import { type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import { displayPath } from "../core/files.ts";
import { tell } from "../core/host.ts";
import { choicesStore, projectFilePath, userFilePath } from "./config/load.ts";
import type { Server } from "./config/server.ts";

const SETTING = "-builtin:mcp";
export const OUTLIVES = `The setting outlives an uninstall of pi-essentials: remove "${SETTING}" from settings.json then.`;

export async function tellOnce(ctx: ExtensionContext, topic: string, message: string): Promise<void> {
	try {
		const store = choicesStore();
		if (store.read().told.includes(topic)) return;
		tell(ctx, message);
		await store.update(({ told }) => void told.push(topic));
	} catch {
		// A damaged store is reported where it is read for the servers; on a read-only disk the notice comes again.
	}
}

export function pointToSetting(ctx: ExtensionContext): Promise<void> {
	const message = "pi-essentials replaces Pi's built-in MCP. To stop Pi's warning about that, see /mcp.";
	return tellOnce(ctx, SETTING, message);
}

export async function nameMissedFiles(ctx: ExtensionContext, servers: Server[]): Promise<void> {
	const read = [userFilePath(), projectFilePath(ctx.cwd)];
	const missed = servers.filter(({ scope, source }) => scope !== "extension" && !read.includes(source));
	const files = [...new Set(missed.map(({ source }) => displayPath(source)))].join(", ");
	const message = `Pi's built-in MCP serves this session and does not read ${files}. Start Pi in that project to use it.`;
	if (files) await tellOnce(ctx, files, message);
}

export function warnsAtStart(cwd: string): boolean {
	return !SettingsManager.create(cwd).getGlobalSettings().extensions?.includes(SETTING);
}

export async function turnOffBuiltIn(cwd: string): Promise<string> {
	const settings = SettingsManager.create(cwd);
	settings.setExtensionPaths([...new Set([...(settings.getGlobalSettings().extensions ?? []), SETTING])]);
	await settings.flush();
	const failure = settings.drainErrors().find(({ scope }) => scope === "global");
	if (failure) throw new Error(`Pi's settings could not be changed: ${failure.error.message}`);
	return "Pi's built-in MCP is off, and its warning with it.";
}
