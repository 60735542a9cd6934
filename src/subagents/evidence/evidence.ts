/** What a child was seen to do in one run, whatever it says that it did. Plain data, as it goes into `details`. */

const KEPT_COMMANDS = 3;

export interface ChangedFile {
	/** From the parent's folder, if it is inside that. */
	path: string;
	/** The lines of all its changes, summed. Absent where the file's earlier text was not known. */
	added?: number;
	removed?: number;
	/** It changed only while a command ran, which someone else's program could have done too. */
	byCommand?: boolean;
	/** Another agent's command ran at that moment, and is as likely to have changed it. */
	shared?: boolean;
	created?: boolean;
	deleted?: boolean;
}

export interface CommandRun {
	command: string;
	/** Absent if it was refused, timed out or was stopped. */
	exitCode?: number;
}

export interface Evidence {
	/** What it changed in place. What an isolated child changed in its copy is in its patch instead. */
	files: ChangedFile[];
	/** The first of its changes, as unified diffs. */
	diff: string;
	/** Its folder has too many files to see what its commands changed. */
	unwatched?: boolean;
	/** The last few, oldest first. */
	commands: CommandRun[];
	commandCount: number;
	/** The last run of its job's check, with the end of the output: `output` if it failed, and for the user alone if not. */
	check?: CommandRun & { failures: number; output?: string; passedWith?: string };
	/** Cited in its answer, but in nothing that it fetched or found. */
	unseenUrls: string[];
}

export function noEvidence(): Evidence {
	return { files: [], diff: "", commands: [], commandCount: 0, unseenUrls: [] };
}

export function addCommand(evidence: Evidence, run: CommandRun): void {
	evidence.commands = [...evidence.commands, run].slice(-KEPT_COMMANDS);
	evidence.commandCount++;
}
