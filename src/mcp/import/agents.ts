/** Claude Code's agent files that Pi lacks. Pi reads that format, so they are copied as they are. */
import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { displayPath, projectFolders, readUserFile } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { claudeHome } from "./clients.ts";

export interface FoundAgent {
	name: string;
	source: string;
	/** The project that it belongs to, if any. */
	folder?: string;
	text: string;
	target: string;
	/** The user has another file at `target`. */
	replaces: boolean;
}

export function findAgents(cwd: string, skipped: string[]): FoundAgent[] {
	const places = [
		{ from: join(claudeHome(), "agents"), folder: undefined },
		...projectFolders(cwd).map((folder) => ({ from: join(folder, ".claude", "agents"), folder })),
	];
	const agents = new Map<string, FoundAgent>();
	function orSkip(path: string, read: () => void): void {
		try {
			read();
		} catch (error) {
			skipped.push(`${displayPath(path)}: ${errorMessage(error)}`);
		}
	}
	function add(source: string, target: string, folder: string | undefined): void {
		const text = readUserFile(source);
		// Notes that lie among the agents have no front matter.
		if (!text?.trimStart().startsWith("---") || agents.has(target)) return;
		const current = readUserFile(target);
		if (current === text) return;
		const replaces = current !== undefined;
		agents.set(target, { name: basename(source, ".md"), source, folder, text, target, replaces });
	}
	for (const { from, folder } of places.filter((place) => existsSync(place.from))) {
		orSkip(from, () => {
			const files = readdirSync(from, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".md"));
			for (const file of files.sort()) {
				orSkip(join(from, file), () => add(join(from, file), join(getAgentDir(), "agents", file), folder));
			}
		});
	}
	return [...agents.values()];
}
