/** Edits the MCP files for the user's commands. Comments, indentation, line endings and links stay as they are. */
import { existsSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import {
	applyEdits,
	createScanner,
	findNodeAtLocation,
	modify,
	type Node,
	parseTree,
	stripComments,
} from "jsonc-parser";
import { type Fields, isRecord } from "../../core/args.ts";
import { Consent } from "../../core/consent.ts";
import { displayPath, parseJsonc, readUserFile, statePath, withFileLock, writeAtomic } from "../../core/files.ts";
import type { Host } from "../../core/host.ts";
import { errorMessage } from "../../core/text.ts";
import { writtenEntries } from "./file.ts";
import { choicesStore, projectFilePath, type ServerChoice, userFilePath } from "./load.ts";

const BOM = "\uFEFF";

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
export function withChoice(text: string, name: string, choice: ServerChoice): string {
	const { block, raw: entry } = placeOf(text, name);
	const changes: Fields = { ...choice };
	if (choice.enabled !== undefined && isRecord(entry) && "disabled" in entry) {
		changes.disabled = !choice.enabled;
		if (!("enabled" in entry)) delete changes.enabled;
	}
	let edited = text;
	for (const [key, value] of Object.entries(changes)) edited = withValue(edited, [...block, name, key], value);
	return edited;
}

/** `text` without the server's entry. The library's own removal would take the comments around it too. */
export function withoutEntry(text: string, name: string): string {
	const tree = parseTree(text, [], { allowTrailingComma: true });
	const property = tree && findNodeAtLocation(tree, [...placeOf(text, name).block, name])?.parent;
	if (!property) return text;
	const scanner = createScanner(text, true);
	const endOf = (node: Node): number => node.offset + node.length;
	function nextTokenAt(node: Node): number {
		scanner.setPosition(endOf(node));
		scanner.scan();
		return scanner.getTokenOffset();
	}
	const previous = property.parent?.children?.findLast((node) => node.offset < property.offset);
	const neighbours = previous ? [property, previous] : [property];
	const comma = neighbours.map(nextTokenAt).find((at) => text[at] === ",");
	const start = text.slice(0, property.offset).trimEnd().length;
	// Without its line break, a comment before the entry would swallow what follows it.
	const ownsItsLines = /^,?[ \t]*\r?\n/.test(text.slice(endOf(property)));
	const offset = ownsItsLines ? start : property.offset;
	const edits = [{ offset, length: endOf(property) - offset, content: "" }];
	if (comma) edits.push({ offset: comma, length: 1, content: "" });
	return applyEdits(text, edits);
}

/** `modeMask` takes permissions away. */
async function rewrite(path: string, text: string, modeMask = 0o777): Promise<void> {
	if (!existsSync(path)) return writeAtomic(path, text);
	const target = await realpath(path);
	const bom = (await readFile(target, "utf8")).startsWith(BOM) ? BOM : "";
	await writeAtomic(target, bom + text, (await stat(target)).mode & modeMask);
}

/** The text of a file that is about to be edited. Throws if it is broken, as an edit could then make it worse. */
export function readForEdit(path: string): string {
	try {
		const text = readUserFile(path) ?? "";
		writtenEntries(parseJsonc(text));
		return text;
	} catch (error) {
		throw new Error(`Correct ${displayPath(path)} first: ${errorMessage(error)}.`);
	}
}

const withEditLock = <T>(work: () => Promise<T>): Promise<T> => withFileLock(statePath("mcp-edit"), work);

/** Puts entries in the user's own `mcp.json`, over any of the same name. It becomes private, as entries hold keys. */
export function saveEntries(entries: [name: string, written: Fields][]): Promise<void> {
	return withEditLock(async () => {
		let text = readForEdit(userFilePath());
		if (!text.trim()) text = "{}\n";
		else if (!stripComments(text).trim()) text = `${text.trimEnd()}\n{}\n`;
		for (const [name, written] of entries.toReversed()) {
			text = withValue(text, [...placeOf(text, name).block, name], written);
		}
		await rewrite(userFilePath(), text, 0o700);
	});
}

/** Takes the server out of the file at `path`, and forgets the choices made for it in `/mcp`. */
export function removeEntry(path: string, name: string): Promise<void> {
	return withEditLock(async () => {
		await rewrite(path, withoutEntry(readForEdit(path), name));
		await choicesStore().update(({ projects }) => {
			for (const choices of Object.values(projects)) delete choices[name];
		});
	});
}

/** Returns whether the file was edited. Never creates it: Pi would then save the project as trusted. */
async function editProjectFile(
	host: Host,
	ctx: ExtensionContext,
	name: string,
	choice: ServerChoice,
): Promise<boolean> {
	const path = projectFilePath(ctx.cwd);
	const text = readUserFile(path);
	// A gate of its own judges the text as it is now, and lists nothing as waiting.
	const gate = new Consent(host.pi, ctx);
	if (text === undefined || !gate.allows({ path, text, effects: () => [] })) return false;
	const edited = withChoice(text, name, choice);
	await rewrite(path, edited);
	if (gate.inState("approved").length > 0) await host.consent.approve([{ path, text: edited }]);
	return true;
}

/** Keeps a choice in the project's `.pi/mcp.json` if that has consent, else in our own state. Returns which. */
export function saveChoice(host: Host, ctx: ExtensionContext, name: string, choice: ServerChoice): Promise<string> {
	const { cwd } = ctx;
	const store = choicesStore();
	return withEditLock(async () => {
		const inProject = await editProjectFile(host, ctx, name, choice);
		await store.update(({ projects }) => {
			const kept = Object.entries(projects[cwd]?.[name] ?? {}).filter(([key]) => !(key in choice));
			const stored = { ...Object.fromEntries(kept), ...(inProject ? {} : choice) };
			projects[cwd] = { ...projects[cwd], [name]: stored };
			for (const path of Object.keys(projects)) if (!existsSync(path)) delete projects[path];
		});
		return inProject ? projectFilePath(cwd) : store.path;
	});
}
