/** Reads the agent files of the user and of the project, sub-folders included. */
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Problem } from "../../core/contracts.ts";
import { displayPath, projectFolders, readUserFile } from "../../core/files.ts";
import { errorMessage, listSome } from "../../core/text.ts";
import { type ParsedFile, parseAgentFile, refusedFile } from "./file.ts";
import { hasFrontMatter } from "./front-matter.ts";
import { keyOf } from "./roster.ts";

/** A link in a cloned repository could lead to the whole disk. */
const MAX_ENTRIES = 10_000;
const MAX_NAMED_FILES = 30;
const NOT_AN_AGENT = /^\.|^node_modules$|^(readme|skill)\.|\.chain\.md$/i;

export interface AgentFile extends ParsedFile {
	path: string;
	text: string;
	scope: "user" | "project";
}

/** A folder's own files come before those of its sub-folders. Links are followed, each folder once. */
function markdownFiles(root: string): string[] {
	const folders = new Map([[realpathSync(root), root]]);
	const files: string[] = [];
	let entries = 0;
	for (const folder of folders.values()) {
		const names = readdirSync(folder).filter((name) => !NOT_AN_AGENT.test(name));
		entries += names.length;
		if (entries > MAX_ENTRIES) throw new Error(`it holds more than ${MAX_ENTRIES.toLocaleString("en")} files`);
		for (const path of names.sort().map((name) => join(folder, name))) {
			const isFolder = existsSync(path) && statSync(path).isDirectory();
			if (isFolder && !folders.has(realpathSync(path))) folders.set(realpathSync(path), path);
			if (!isFolder && /\.md$/i.test(path)) files.push(path);
		}
	}
	return files;
}

function readFile(path: string, scope: AgentFile["scope"], earlier: AgentFile | undefined): AgentFile {
	try {
		const text = readUserFile(path);
		if (text === undefined) throw new Error("it links to a file that does not exist");
		return text && text === earlier?.text ? earlier : { path, scope, text, ...parseAgentFile(text, path) };
	} catch (error) {
		return { path, scope, text: "", ...refusedFile(path, error) };
	}
}

interface Skipped {
	path: string;
	fault: string;
}

/** One problem for each fault, as the files of a collection tend to share one. */
function toProblems(skipped: Skipped[]): Problem[] {
	return [...Map.groupBy(skipped, ({ fault }) => fault)].map(([fault, group]) => {
		const names = group.map(({ path }) => (group.length > 2 ? basename(path) : displayPath(path)));
		const cure = `Correct or remove ${group.length > 1 ? "them" : "it"}.`;
		return { message: `Skipped ${listSome(names, MAX_NAMED_FILES)}: ${fault}.`, cure };
	});
}

/**
 * Of two files with one name, the earlier wins: the nearest project's, and the user's last.
 * One that is as it was in `earlier` is not parsed again.
 */
export function readAgentFiles(cwd: string, earlier: AgentFile[] = []): { files: AgentFile[]; problems: Problem[] } {
	const known = new Map(earlier.map((file) => [file.path, file]));
	const skipped: Skipped[] = [];
	const skip = (path: string, fault: string): void => void skipped.push({ path, fault });

	function readFolder(folder: string, scope: AgentFile["scope"]): AgentFile[] {
		const byName = new Map<string, AgentFile>();
		for (const path of markdownFiles(folder)) {
			const file = readFile(path, scope, known.get(path));
			// Collections keep their notes and templates in sub-folders too.
			if (dirname(path) !== folder && file.text && !hasFrontMatter(file.text)) continue;
			const { name } = file.agent;
			const first = byName.get(keyOf(name));
			if (!first) byName.set(keyOf(name), file);
			if (file.fault) skip(path, file.fault);
			else if (first && first.text !== file.text) skip(path, "an earlier file defines an agent of that name");
		}
		return [...byName.values()];
	}

	const userFolder = join(getAgentDir(), "agents");
	const inProject = projectFolders(cwd).map((folder) => join(folder, CONFIG_DIR_NAME, "agents"));
	const files = [...new Set([...inProject.reverse(), userFolder])].filter(existsSync).flatMap((folder) => {
		try {
			return readFolder(folder, folder === userFolder ? "user" : "project");
		} catch (error) {
			skip(folder, errorMessage(error));
			return [];
		}
	});
	return { files, problems: toProblems(skipped) };
}
