/** The one place that cuts a tool's output and saves the whole of it where the model can read it. */
import { randomBytes } from "node:crypto";
import { DEFAULT_MAX_BYTES, formatSize } from "@earendil-works/pi-coding-agent";
import { pruneFolder, statePath, writeAtomic } from "./files.ts";
import { cutToBytes, errorMessage } from "./text.ts";

const KEEP_MS = 7 * 24 * 60 * 60 * 1000;
const PRUNE_EVERY_MS = 60 * 60 * 1000;
let prunedAt = 0;

/** Saves output for a week and returns its path. `name`, such as `chart.svg`, may come from outside. */
export async function saveOutput(name: string, data: string | Uint8Array): Promise<string> {
	if (Date.now() - prunedAt > PRUNE_EVERY_MS) {
		prunedAt = Date.now();
		await pruneFolder(statePath("output"), KEEP_MS);
	}
	const path = statePath("output", `${randomBytes(4).toString("hex")}-${name.replace(/[^\w.-]+/g, "_").slice(-60)}`);
	await writeAtomic(path, data);
	return path;
}

interface LimitedOutput {
	text: string;
	/** Where the whole text is, if it was cut. */
	file?: string;
}

/** Fits `text`, with the note that says where the rest is, into `maxBytes`. Only a limit below the note's size is passed. */
export async function limitOutput(text: string, name: string, maxBytes = DEFAULT_MAX_BYTES): Promise<LimitedOutput> {
	const size = Buffer.byteLength(text);
	if (size <= maxBytes) return { text };
	let file: string | undefined;
	let rest: string;
	try {
		file = await saveOutput(name, text);
		rest = `Read all ${formatSize(size)} in ${file}`;
	} catch (error) {
		rest = `The whole ${formatSize(size)} could not be saved: ${errorMessage(error)}`;
	}
	const note = `\n\n[Cut here. ${rest}]`;
	return { text: cutToBytes(text, maxBytes - Buffer.byteLength(note)) + note, file };
}
