/** Keeps a choice made in `/mcp` for this project: in its `.pi/mcp.json` if that has consent, else in our own state. */
import { existsSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { applyEdits, modify } from "jsonc-parser";
import { type Fields, isRecord } from "../../core/args.ts";
import { Consent } from "../../core/consent.ts";
import { parseJsonc, readUserFile, statePath, withFileLock, writeAtomic } from "../../core/files.ts";
import type { Host } from "../../core/host.ts";
import { type Choice, choicesStore, projectFilePath, writtenEntries } from "./load.ts";

const BOM = "\uFEFF";

/** Comments, indentation and line endings stay. */
function withValue(text: string, path: string[], value: unknown): string {
	const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
	const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
	// Added first, since a key added last would take the comment at the end of the line before it.
	return applyEdits(text, modify(text, path, value, { formattingOptions, getInsertionIndex: () => 0 }));
}

/** Where the file has the server's entry, or else where it would go. */
function placeOf(text: string, name: string): { block: string[]; raw?: unknown } {
	const entries = writtenEntries(parseJsonc(text));
	return entries.findLast((entry) => entry.name === name) ?? { block: entries[0]?.block ?? ["mcpServers"] };
}

/** `text` with the choice set in the server's entry. */
export function withChoice(text: string, name: string, choice: Choice): string {
	const { block, raw: entry } = placeOf(text, name);
	const changes: Fields = { ...choice };
	if (choice.enabled !== undefined && isRecord(entry) && "disabled" in entry) {
		changes.disabled = !choice.enabled;
		if (!("enabled" in entry)) delete changes.enabled;
	}
	return Object.entries(changes).reduce(
		(edited, [key, value]) => withValue(edited, [...block, name, key], value),
		text,
	);
}

/** Returns whether the file was edited. Never creates it: Pi would then save the project as trusted. */
async function editProjectFile(host: Host, ctx: ExtensionContext, name: string, choice: Choice): Promise<boolean> {
	const path = projectFilePath(ctx.cwd);
	const text = readUserFile(path);
	// A gate of its own judges the text as it is now, and lists nothing as waiting.
	const gate = new Consent(host.pi, ctx);
	if (text === undefined || !gate.allows({ path, text, effects: () => [] })) return false;
	const edited = withChoice(text, name, choice);
	const target = await realpath(path);
	const bom = (await readFile(target, "utf8")).startsWith(BOM) ? BOM : "";
	await writeAtomic(target, bom + edited, (await stat(target)).mode & 0o777);
	if (gate.inState("approved").length > 0) await host.consent.approve([{ path, text: edited }]);
	return true;
}

/** Returns the file that now holds the choice. */
export function saveChoice(host: Host, ctx: ExtensionContext, name: string, choice: Choice): Promise<string> {
	const { cwd } = ctx;
	const store = choicesStore();
	return withFileLock(statePath("mcp-edit"), async () => {
		const inProject = await editProjectFile(host, ctx, name, choice);
		await store.update(({ projects }) => {
			const kept = Object.entries(projects[cwd]?.[name] ?? {}).filter(([key]) => !(key in choice));
			projects[cwd] = { ...projects[cwd], [name]: { ...Object.fromEntries(kept), ...(!inProject && choice) } };
			for (const path of Object.keys(projects)) if (!existsSync(path)) delete projects[path];
		});
		return inProject ? projectFilePath(cwd) : store.path;
	});
}
