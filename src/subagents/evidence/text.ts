/** Evidence as the few lines that end a child's result. */
import { listSome, safeLine, shorten } from "../../core/text.ts";
import type { ChangedFile, CommandRun, Evidence } from "./evidence.ts";

/** Starts each line that no model wrote. */
export const MARK = "[observed]";
const MAX_LISTED_FILES = 20;
const MAX_LISTED_URLS = 10;

/** A child's own words, in which nothing can pass for a line of evidence. */
export function withoutForgedMarks(text: string): string {
	return text.replace(/\[observed\]/gi, "[claimed]");
}

export function withoutEvidence(text: string): string {
	return text.replace(/^\[observed\].*$/gm, "");
}

function describeFile({ path, added, removed, created, deleted }: ChangedFile): string {
	if (deleted) return `${path} (deleted)`;
	if (created) return `${path} (new)`;
	return added === undefined ? path : `${path} (+${added} -${removed})`;
}

function describeCommand({ command, exitCode }: CommandRun): string {
	return `\`${command}\` ${exitCode === undefined ? "did not run to its end" : `exit ${exitCode}`}`;
}

/** A command on one short line. */
export function commandLabel(command: string): string {
	return shorten(safeLine(command.slice(0, 1000).trim().replaceAll("\n", " ⏎ ")), 160);
}

export function evidenceLines({ files, unwatched, commands, commandCount, check, unseenUrls }: Evidence): string[] {
	const edited = files.filter(({ byCommand }) => !byCommand).map(describeFile);
	const others = files.filter(({ byCommand, shared }) => byCommand && !shared).map(describeFile);
	const unsure = files.filter(({ shared }) => shared).map(describeFile);
	const lines: string[] = [];
	if (edited.length > 0) lines.push(`Changed: ${listSome(edited, MAX_LISTED_FILES)}`);
	if (others.length > 0) lines.push(`Changed while its commands ran: ${listSome(others, MAX_LISTED_FILES)}`);
	if (unsure.length > 0) {
		lines.push(`Changed by its commands or another agent's: ${listSome(unsure, MAX_LISTED_FILES)}`);
	}
	if (unwatched) lines.push("Its folder has too many files to see what its commands changed.");
	if (commands.length > 0) {
		const which = commandCount > commands.length ? `Last ${commands.length} of ${commandCount} commands` : "Ran";
		lines.push(`${which}: ${commands.map(describeCommand).join("; ")}`);
	}
	if (unseenUrls.length > 0) lines.push(`Cited, but never fetched or found: ${listSome(unseenUrls, MAX_LISTED_URLS)}`);
	if (check) lines.push(`Check ${check.exitCode === 0 ? "passed" : "failed"}: ${describeCommand(check)}`);
	const marked = lines.map((line) => `${MARK} ${safeLine(line)}`);
	return check?.output ? [...marked, withoutForgedMarks(check.output)] : marked;
}
