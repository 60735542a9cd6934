/** The text layer of a PDF, page by page. PDFium cannot be paused, so it runs in a thread, which an abort ends. */
import { on } from "node:events";
import { setImmediate } from "node:timers/promises";
import { advisedError, ToolError } from "../../core/errors.ts";
import { errorMessage, safeLine, shorten } from "../../core/text.ts";
import { runInSlices } from "../extract/slices.ts";
import { Writer } from "../extract/writer.ts";
import { WordJoiner } from "./broken-words.ts";
import { lineUpTables } from "./continuations.ts";
import type { Drawing } from "./drawing.ts";
import { type Block, layOut } from "./layout.ts";
import { writeBlocks } from "./markdown.ts";
import { compilePdfium, releaseThread, takeThread } from "./thread.ts";

export interface ExtractedPdf {
	title: string;
	/** Empty when no page has a text layer. */
	markdown: string;
	pages: number;
	/** Offsets in `markdown`, by `page=N`. */
	anchors: Map<string, number>;
}

/** The thread's first message. */
interface Summary {
	title: string;
	pages: number;
	/** Titles of bookmarks, by page number. Beside that number, they make the outline worth reading. */
	sections: Map<number, string>;
}

const MAX_MEMORY_MB = 512;
const MAX_PAGE_CHARS = 500_000;
/** A few guesses on a page are bullets, or the brackets of a formula. */
const MAX_GUESSED_CHARS = 40;
const MAX_SECONDS = 120;
const ADVICE = "Use another source.";

export async function pdfToMarkdown(file: Uint8Array, signal?: AbortSignal): Promise<ExtractedPdf> {
	signal?.throwIfAborted();
	const deadline = AbortSignal.timeout(MAX_SECONDS * 1000);
	const stop = signal ? AbortSignal.any([deadline, signal]) : deadline;
	const bytes = new Uint8Array(file);
	const pagesRead = new Int32Array(new SharedArrayBuffer(4));
	const worker = takeThread();
	const messages = on(worker, "message", { signal: stop, close: ["exit"] });
	async function receive<Message>(): Promise<Message> {
		// Pages that have queued up are not all written in one go.
		await setImmediate();
		const { done, value } = await messages.next();
		if (done) throw new Error("it ends early");
		return value[0];
	}
	async function nextPage(): Promise<Drawing | null> {
		const drawing = await receive<Drawing | null>();
		Atomics.add(pagesRead, 0, 1);
		Atomics.notify(pagesRead, 0);
		return drawing;
	}
	try {
		const limits = { maxBytes: MAX_MEMORY_MB * 2 ** 20, maxPageChars: MAX_PAGE_CHARS };
		worker.postMessage({ bytes, compiled: await compilePdfium(), pagesRead, ...limits }, [bytes.buffer]);
		const pdf = await writePages(await receive<Summary>(), nextPage, stop);
		await releaseThread(worker, await receive<number>());
		return pdf;
	} catch (error) {
		await worker.terminate();
		signal?.throwIfAborted();
		if (deadline.aborted) throw advisedError(`Too slow: the PDF was not read in ${MAX_SECONDS} s.`, ADVICE);
		throw explain(error);
	} finally {
		await messages.return?.();
	}
}

/** The thread's errors arrive as a few words. One of the writer's is already explained. */
function explain(error: unknown): ToolError {
	if (error instanceof ToolError) return error;
	const reason = safeLine(errorMessage(error)).slice(0, 200).replace(/\.$/, "");
	const explained = (text: string, advice = ADVICE): ToolError => advisedError(text, advice, { cause: error });
	switch (reason) {
		case "password":
			return explained("Locked PDF: it needs a password.", "Look for an open copy.");
		case "out of memory":
			return explained(`Too large: the PDF needs over ${MAX_MEMORY_MB} MB of memory to read.`);
		case "too many characters":
			return explained(`Too large: a page of the PDF has over ${MAX_PAGE_CHARS.toLocaleString("en")} characters.`);
		default:
			return explained(`Unreadable PDF: it is damaged or too complex (${reason}).`);
	}
}

async function writePages(
	{ title, pages, sections }: Summary,
	nextPage: () => Promise<Drawing | null>,
	signal: AbortSignal,
): Promise<ExtractedPdf> {
	const out = new Writer();
	const words = new WordJoiner();
	let hasText = false;
	let isDamaged = false;
	let pageBefore: Block[] = [];
	for (let number = 1; number <= pages; number++) {
		const drawing = await nextPage();
		const section = shorten(safeLine(sections.get(number) ?? ""), 100);
		out.break(2);
		out.anchor(`page=${number}`);
		out.line(`## Page ${number}${section ? `: ${section}` : ""}`);
		out.break(2);
		const caution = cautionFor(drawing);
		if (caution) out.line(caution);
		out.break(2);
		const blocks = drawing ? await runInSlices(layOut(drawing), signal) : [];
		lineUpTables(blocks, pageBefore);
		words.join(blocks);
		pageBefore = blocks;
		await runInSlices(writeBlocks(blocks, out), signal);
		writeFields(drawing?.fields ?? [], out);
		hasText ||= blocks.length > 0;
		isDamaged ||= !drawing;
	}
	if (isDamaged && !hasText) throw new Error("its pages are invalid");
	return { title: shorten(safeLine(title), 300), markdown: hasText ? out.finish() : "", pages, anchors: out.anchors };
}

function writeFields(fields: string[], out: Writer): void {
	if (fields.length === 0) return;
	out.break(2);
	out.line("Filled in on this page:");
	for (const field of fields) out.line(`- ${safeLine(field)}`);
}

function cautionFor(drawing: Drawing | null): string | undefined {
	if (!drawing) return "(This page is damaged.)";
	if (drawing.isPicture) return "(This page is a picture or a scan, which was not read.)";
	const isGuessed = drawing.guessed > Math.min(MAX_GUESSED_CHARS, drawing.text.length / 4);
	return isGuessed ? "(Fonts on this page do not name their characters, so its text may be wrong.)" : undefined;
}
