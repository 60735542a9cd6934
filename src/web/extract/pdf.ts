/** The text layer of a PDF, page by page. PDF.js cannot be paused, so it runs in threads, which an abort ends. */
import { on } from "node:events";
import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { backticksFor } from "../../core/fences.ts";
import { errorMessage, safeLine, shorten } from "../../core/text.ts";
import { runInSlices, type Work } from "./slices.ts";
import { Writer } from "./writer.ts";

export interface ExtractedPdf {
	title: string;
	/** Empty when no page has a text layer. */
	markdown: string;
	pages: number;
	/** Offsets in `markdown`, by `page=N`. */
	anchors: Map<string, number>;
}

interface Bookmark {
	title: string;
	targetPageNumber: number | null;
	items: Bookmark[];
}

/** The first thread's first message. The threads then take turns, each sending one {@link PageText} for a page. */
interface Summary {
	title: string;
	pages: number;
	bookmarks: Bookmark[];
	threadCount: number;
}

interface Line {
	text: string;
	x: number;
	y: number;
	height: number;
	/** The width of a character if the whole line is monospaced, and else 0. */
	pitch: number;
}

type PageText = Line[] | { damage: string };

type Thread = AsyncIterator<unknown[]>;

const MAX_THREADS = 4;
const MAX_MEMORY_MB = 1024;
const MAX_SECONDS = 120;

export async function pdfToMarkdown(bytes: Uint8Array, signal?: AbortSignal): Promise<ExtractedPdf> {
	signal?.throwIfAborted();
	const deadline = AbortSignal.timeout(MAX_SECONDS * 1000);
	const stop = signal ? AbortSignal.any([deadline, signal]) : deadline;
	const workers: Worker[] = [];
	function startThread(): Thread {
		const worker = new Worker(new URL("./pdf-worker.mjs", import.meta.url), {
			workerData: { bytes, thread: workers.length, mostThreads: Math.min(MAX_THREADS, availableParallelism()) },
			execArgv: [],
			resourceLimits: { maxOldGenerationSizeMb: MAX_MEMORY_MB },
			// Whatever PDF.js prints stays out of the terminal.
			stdout: true,
			stderr: true,
		});
		workers.push(worker);
		return on(worker, "message", { signal: stop, close: ["exit"] });
	}
	try {
		return await read(startThread, stop);
	} catch (error) {
		signal?.throwIfAborted();
		if (deadline.aborted) throw new Error(`Too slow: the PDF was not read in ${MAX_SECONDS} s. Use another source.`);
		throw new Error(explain(error), { cause: error });
	} finally {
		// An error that was on its way when the reading stopped has no one left to tell.
		await Promise.all(workers.map((worker) => worker.on("error", () => {}).terminate()));
	}
}

function explain(error: unknown): string {
	const reason = safeLine(errorMessage(error)).slice(0, 200);
	if (/password/i.test(reason)) return "Locked PDF: it needs a password. Look for an open copy.";
	return `Unreadable PDF: it is damaged or too complex (${reason.replace(/\.$/, "")}). Use another source.`;
}

async function receive(thread: Thread): Promise<unknown> {
	// Pages that have queued up are not all written in one go.
	await setImmediate();
	const { done, value } = await thread.next();
	if (done) throw new Error("it ends early");
	return value[0];
}

async function read(startThread: () => Thread, signal: AbortSignal): Promise<ExtractedPdf> {
	const first = startThread();
	const { title, pages, bookmarks, threadCount } = (await receive(first)) as Summary;
	const threads = [first, ...Array.from({ length: threadCount - 1 }, startThread)];
	const sections = sectionsByPage(bookmarks);
	const out = new Writer();
	let hasText = false;
	let damage: string | undefined;
	for (let number = 1; number <= pages; number++) {
		const page = (await receive(threads[(number - 1) % threadCount] as Thread)) as PageText;
		const section = sections.get(number);
		out.break(2);
		out.anchor(`page=${number}`);
		out.line(`## Page ${number}${section ? `: ${section}` : ""}`);
		out.break(2);
		if (Array.isArray(page)) {
			hasText ||= page.length > 0;
			await runInSlices(writeLines(page, out), signal);
		} else {
			damage = page.damage;
			out.line("(This page is damaged.)");
		}
	}
	if (damage && !hasText) throw new Error(damage);
	return { title: shorten(safeLine(title), 300), markdown: hasText ? out.finish() : "", pages, anchors: out.anchors };
}

/** The first bookmark that leads to each page. Beside the page's number, it makes the outline worth reading. */
function sectionsByPage(bookmarks: Bookmark[], sections = new Map<number | null, string>()) {
	for (const { title, targetPageNumber, items } of bookmarks) {
		if (!sections.has(targetPageNumber)) sections.set(targetPageNumber, shorten(safeLine(title), 100));
		sectionsByPage(items, sections);
	}
	return sections;
}

/** A gap starts a paragraph. Several monospaced lines are code, and keep their indentation. */
function* writeLines(lines: Line[], out: Writer): Work {
	for (let at = 0; at < lines.length; ) {
		let end = at;
		while (lines[end]?.pitch) end++;
		if (end - at > 1) {
			const code = codeOf(lines.slice(at, end));
			const fence = backticksFor(code, 3);
			out.break(2);
			yield* out.block(`${fence}\n${code}\n${fence}`);
			out.break(2);
			at = end;
		} else {
			out.break(isAfterGap(lines, at) ? 2 : 1);
			out.text((lines[at++] as Line).text);
			yield;
		}
	}
}

function isAfterGap(lines: Line[], at: number): boolean {
	const [above, line] = [lines[at - 1], lines[at] as Line];
	return above !== undefined && Math.abs(above.y - line.y) > 1.42 * Math.min(above.height, line.height);
}

function codeOf(lines: Line[]): string {
	const left = lines.reduce((least, { x }) => Math.min(least, x), Number.POSITIVE_INFINITY);
	const indent = ({ x, pitch }: Line) => " ".repeat(Math.min(80, Math.abs(Math.round((x - left) / pitch))));
	return lines.map((line, at) => (isAfterGap(lines, at) ? "\n" : "") + indent(line) + line.text.trimEnd()).join("\n");
}
