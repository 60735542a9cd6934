/** A child's answers and changes, drawn as Pi draws its own. Each takes raw text. */
import { getMarkdownTheme, renderDiff } from "@earendil-works/pi-coding-agent";
import { Markdown, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { safeLine, safeText, shorten } from "../../core/text.ts";
import type { Style } from "../../ui/frame.ts";

/** Pi compares a changed line word by word, which on a minified file takes seconds. */
const MAX_DIFF_LINE_CHARS = 500;
/** Keeps the rest of a wrapped line out of the column of signs. */
const HANGING_INDENT = "    ";

export function drawMarkdown(text: string, width: number): string[] {
	const lines = new Markdown(safeText(text).trim(), 0, 0, getMarkdownTheme()).render(Math.max(1, width));
	return lines.map((line) => line.trimEnd());
}

/** `diff` is in the form of Pi's `edit` tool, with lines such as `+12 text`. */
export function drawDiff(diff: string, width: number): string[] {
	const lines = safeText(diff)
		.split("\n")
		.map((line) => shorten(line, MAX_DIFF_LINE_CHARS));
	return renderDiff(lines.join("\n"))
		.split("\n")
		.flatMap((line) => {
			if (visibleWidth(line) <= width) return [line];
			const parts = wrapTextWithAnsi(line, Math.max(1, width - HANGING_INDENT.length));
			return parts.map((part, index) => (index === 0 ? part : HANGING_INDENT + part));
		});
}

interface FileDiff {
	path: string;
	/** In the form that {@link drawDiff} takes. */
	lines: string[];
}

/** The hunks of a unified diff, by file. A hunk's header says where it ends, as its lines can look like headers. */
export function readUnifiedDiff(patch: string): FileDiff[] {
	const files: FileDiff[] = [];
	let isGit = false;
	let [oldLine, oldEnd, newLine, newEnd] = [0, 0, 0, 0];
	for (const line of patch.split("\n")) {
		const file = files.at(-1);
		const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
		const name = /^(?:---|\+\+\+) "?(.*?)"?\t?$/s.exec(line)?.[1];
		if (/^[-+ ]/.test(line) && (oldLine < oldEnd || newLine < newEnd)) {
			const sign = line.charAt(0);
			const number = String(sign === "-" ? oldLine : newLine).padStart(String(Math.max(oldEnd, newEnd)).length);
			file?.lines.push(`${sign}${number} ${line.slice(1).replaceAll("\r", "")}`);
			if (sign !== "+") oldLine++;
			if (sign !== "-") newLine++;
		} else if (hunk) {
			[oldLine, newLine] = [Number(hunk[1]), Number(hunk[3])];
			[oldEnd, newEnd] = [oldLine + Number(hunk[2] ?? 1), newLine + Number(hunk[4] ?? 1)];
			if (file?.lines.length) file.lines.push("   ...");
		} else if (name && name !== "/dev/null") {
			const path = isGit ? name.slice("a/".length) : name;
			if (file?.path !== path) files.push({ path, lines: [] });
		} else if (line.startsWith("diff --git ")) {
			isGit = true;
		}
	}
	return files;
}

export function drawFileDiffs(files: FileDiff[], style: Style, width: number): string[] {
	return files.flatMap(({ path, lines }, index) => [
		...(index > 0 ? [""] : []),
		...wrapTextWithAnsi(style.fg("accent", safeLine(path)), Math.max(1, width)),
		...drawDiff(lines.join("\n"), width),
	]);
}
