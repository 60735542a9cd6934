/** The texts of files as they were before a command, so that what it changes can be shown as a diff. */
import { lstatSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { attempt } from "../../core/errors.ts";
import { type Scan, statsOf } from "./scan.ts";

/** Comparing larger texts can take seconds. */
const MAX_FILE_BYTES = 100_000;
const MAX_KEPT_FILES = 1000;
const MAX_KEPT_BYTES = 5_000_000;

/** Empty for a file that is not there. Undefined for a link, and for a file that is binary, too large or unreadable. */
export function smallText(path: string): string | undefined {
	return attempt(() => {
		const stats = lstatSync(path, { throwIfNoEntry: false });
		if (!stats) return "";
		if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
		const text = readFileSync(path, "utf8");
		return text.includes("\0") ? undefined : text;
	});
}

export type Texts = Map<string, { fingerprint: string; text: string | undefined }>;

/**
 * Reads the files that `command` is likeliest to change: those that it names, then the latest changed.
 * One that has not changed since `earlier` is not read again.
 */
export function readLikelyFiles(scan: Scan, command: string, earlier: Texts): Texts {
	const words = new Set(command.split(/[\s'"`;|&<>()=,/\\]+/));
	const files = [...scan]
		.map(([path, fingerprint]) => ({ path, fingerprint, isNamed: words.has(basename(path)), ...statsOf(fingerprint) }))
		.filter(({ size }) => size <= MAX_FILE_BYTES)
		.sort((a, b) => Number(b.isNamed) - Number(a.isNamed) || b.mtimeMs - a.mtimeMs);
	const texts: Texts = new Map();
	let bytes = 0;
	for (const { path, fingerprint, size } of files.slice(0, MAX_KEPT_FILES)) {
		bytes += size;
		if (bytes > MAX_KEPT_BYTES) break;
		const known = earlier.get(path);
		texts.set(path, known?.fingerprint === fingerprint ? known : { fingerprint, text: smallText(path) });
	}
	return texts;
}
