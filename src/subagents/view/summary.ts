/** One child in a card: how it ended, what it said and what it changed. */
import { closeSync, openSync, readSync } from "node:fs";
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { stripTerminalSequences, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { attempt } from "../../core/errors.ts";
import { formatCount, formatDuration, plural, safeLine, safeText } from "../../core/text.ts";
import { fit, type Style, spread } from "../../ui/frame.ts";
import type { ChangedFile, CommandRun, Evidence } from "../evidence/evidence.ts";
import type { Summary } from "../results/details.ts";
import { drawFileDiffs, drawMarkdown, readUnifiedDiff } from "./rich-text.ts";

const INDENT = "  ";
const ANSWER_LINES = 3;
/** What the user can do about a problem comes at its end. */
const PROBLEM_LINES = 6;
const ANSWER_START_CHARS = 1000;
const LISTED_FILES = 4;
const DECORATION = /^(```.*|[\s\u2500-\u257f]*)$/;
const MAX_PATCH_BYTES = 64 * 1024;
/** Below this width a line has no room for figures beside its text. */
export const WIDE = 60;

const MARKS: Record<Summary["status"], [ThemeColor, string]> = {
	queued: ["dim", "○"],
	running: ["accent", "▶"],
	done: ["success", "✓"],
	failed: ["error", "✗"],
	stopped: ["warning", "■"],
	cancelled: ["warning", "■"],
	interrupted: ["warning", "■"],
	skipped: ["dim", "–"],
};

export const mark = (status: Summary["status"], style: Style): string => style.fg(...MARKS[status]);

export const indented = (lines: string[]): string[] => lines.map((line) => INDENT + line);

/** `12.3k tokens · $0.04`, or nothing before the first reply. */
export function formatSpend(tokens: number, cost: number, unit = " tokens"): string[] {
	const parts: string[] = [];
	if (tokens > 0) parts.push(formatCount(tokens) + unit);
	if (cost > 0) parts.push(`$${cost.toFixed(cost < 1 ? 3 : 2)}`);
	return parts;
}

/** `+3 -1`. */
export function lineCounts({ added, removed }: Omit<ChangedFile, "path">, style: Style): string {
	const counts = [
		added && style.fg("toolDiffAdded", `+${added}`),
		removed && style.fg("toolDiffRemoved", `-${removed}`),
	];
	return counts.filter(Boolean).join(" ");
}

/** A path that is too long loses its start, as its end names the file. */
function fileLine(file: ChangedFile, style: Style, width: number): string {
	const state = file.deleted ? "deleted" : file.created && "new";
	const doubt = file.shared && style.fg("dim", "(or another agent)");
	const facts = [lineCounts(file, style), state && style.fg("dim", state), doubt].filter(Boolean).join(" ");
	const path = [...safeLine(file.path)];
	const room = Math.max(8, width - visibleWidth(facts) - 1);
	const shown = path.length > room ? ["…", ...path.slice(1 - room)] : path;
	return fit(`${style.fg("muted", shown.join(""))} ${facts}`, width);
}

/** Up to `most` lines. `files` may be only the first of `total`. */
export function fileLines(files: ChangedFile[], total: number, most: number, style: Style, width: number): string[] {
	const shown = files.slice(0, total > most ? most - 1 : most);
	const rest = total > shown.length ? [style.fg("dim", `+${plural(total - shown.length, "more file")}`)] : [];
	return [...shown.map((file) => fileLine(file, style, width)), ...rest];
}

export function commandLine({ command, exitCode }: CommandRun, style: Style, kind = "$"): string {
	const failure = exitCode === undefined ? "✗ did not finish" : `✗ exit ${exitCode}`;
	const outcome = exitCode === 0 ? style.fg("success", "✓") : style.fg("error", failure);
	return `${outcome} ${style.fg("muted", `${kind} ${safeLine(command)}`)}`;
}

/** The start of a saved patch, which stays out of the session file. */
function readPatchStart(path: string): string {
	const start = Buffer.alloc(MAX_PATCH_BYTES);
	const file = openSync(path, "r");
	const length = readSync(file, start);
	closeSync(file);
	return start.toString("utf8", 0, length);
}

function patchLines(path: string, style: Style, width: number): string[] {
	const patch = attempt(() => readPatchStart(path));
	if (patch === undefined) return [style.fg("dim", "Its patch is no longer kept.")];
	const isCut = Buffer.byteLength(patch) >= MAX_PATCH_BYTES;
	return [
		...drawFileDiffs(readUnifiedDiff(patch), style, width),
		...(isCut ? [style.fg("dim", `The rest is in ${safeLine(path)}`)] : []),
	];
}

/** Changes made in place. A scratch file that came and went is not among the files, and its diffs are left out. */
function diffLines(evidence: Evidence | undefined, style: Style, width: number): string[] {
	const paths = (evidence?.files ?? []).map(({ path }) => path);
	const diffs = readUnifiedDiff(evidence?.diff ?? "").filter(({ path }) => paths.includes(path));
	const missing = paths.filter((path) => !diffs.some((diff) => diff.path === path));
	const note = missing.length > 0 ? [style.fg("dim", `No diff is kept for ${safeLine(missing.join(", "))}`)] : [];
	return [...drawFileDiffs(diffs, style, width), ...note];
}

function name({ id, status, label }: Summary, style: Style): string {
	return `${mark(status, style)} ${safeLine(id)}${label ? ` ${style.fg("accent", safeLine(label))}` : ""}`;
}

function heading(child: Summary, style: Style, width: number): string {
	const { status, ms, tokens, cost } = child;
	if (status === "running" || ms === 0) return name(child, style);
	const facts = [formatDuration(ms), ...formatSpend(width < WIDE ? 0 : tokens, cost)];
	return spread(name(child, style), style.fg("dim", facts.join(" · ")), width);
}

const inTrouble = ({ status }: Summary, text: string, style: Style): string =>
	style.fg(status === "failed" ? "error" : "warning", text);

function answerLines({ answer, note, isJson }: Summary, width: number): string[] {
	const text = answer ?? note ?? "";
	return isJson ? wrapTextWithAnsi(safeText(text), width) : drawMarkdown(text, width);
}

/** The lines that say something: no opening title, blank lines, fences or rules. */
function answerStart(child: Summary, width: number): string[] {
	const answer = child.answer?.slice(0, ANSWER_START_CHARS).replace(/^\s*#+ .*\n(?=\s*\S)/, "");
	const lines = answerLines({ ...child, answer }, width);
	return lines.filter((line) => !DECORATION.test(stripTerminalSequences(line)));
}

/** What it changed, and what is known of that. */
function workLines(child: Summary, style: Style, width: number, mostFiles: number): string[] {
	const { id, changes, evidence, fileCount, patch } = child;
	const files = changes ?? evidence?.files ?? [];
	const lines = fileLines(files, fileCount ?? files.length, mostFiles, style, width);
	if (evidence?.check) lines.push(commandLine(evidence.check, style, "check:"));
	const unseen = evidence?.unseenUrls.length;
	if (unseen) lines.push(style.fg("warning", `Cites ${plural(unseen, "URL")} that it never opened`));
	if (patch) {
		lines.push(style.fg("dim", `${width < WIDE ? "" : "Worked in a copy · "}/subagents apply ${safeLine(id)}`));
	}
	return lines;
}

/** A child that has the card to itself. */
export function aloneLines(child: Summary, style: Style, width: number): string[] {
	const inner = Math.max(1, width - INDENT.length);
	const said = child.problem
		? wrapTextWithAnsi(inTrouble(child, safeText(child.problem), style), inner)
		: answerStart(child, Math.max(1, inner - 2));
	const shown = said.slice(0, child.problem ? PROBLEM_LINES : ANSWER_LINES);
	if (said.length > shown.length) shown.push(`${shown.pop()} …`);
	return [heading(child, style, width), ...indented([...shown, ...workLines(child, style, inner, LISTED_FILES)])];
}

/** A child among others: one line, and more only for its changes. */
export function briefLines(child: Summary, style: Style, width: number): string[] {
	const [first] = answerStart(child, Math.max(width, 200));
	const said = child.problem ? inTrouble(child, safeLine(child.problem), style) : first;
	const room = said ? Math.max(Math.floor(width / 2), Math.min(36, width)) : width;
	const head = fit(name(child, style), room) + (said ? style.fg("dim", " · ") + said : "");
	return [head, ...indented(workLines(child, style, width - INDENT.length, LISTED_FILES))];
}

export function fullLines(child: Summary, style: Style, width: number): string[] {
	const { id, problem, evidence, patchFile, answerIsCut } = child;
	const inner = Math.max(1, width - INDENT.length);
	const dim = (text: string): string => style.fg("dim", safeText(text));
	const checkOutput = evidence?.check?.output ?? evidence?.check?.passedWith;
	const parts = [
		problem ? [inTrouble(child, safeText(problem), style)] : [],
		[...answerLines(child, inner), ...(answerIsCut ? [dim(`/subagents show ${id} has the rest.`)] : [])],
		(evidence?.commands ?? []).map((run) => commandLine(run, style)),
		[...workLines(child, style, inner, Infinity), ...(evidence?.unseenUrls ?? []).map(dim)],
		checkOutput ? [dim(checkOutput.trim())] : [],
		patchFile ? patchLines(patchFile, style, inner) : diffLines(evidence, style, inner),
	];
	const lines = parts.flatMap((part) => (part.length > 0 ? ["", ...part] : [])).slice(1);
	return [heading(child, style, width), ...indented(lines.flatMap((line) => wrapTextWithAnsi(line, inner)))];
}
