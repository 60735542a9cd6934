import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { afterEach, expect, test, vi } from "vitest";
import { pdfToMarkdown } from "../../../src/web/pdf/read.ts";
import { releaseThread, takeThread } from "../../../src/web/pdf/thread.ts";
import { makePdf } from "./make-pdf.ts";

afterEach(async () => {
	vi.useRealTimers();
	await takeThread().terminate();
});

test("a thread waits for the next PDF, and ends if none comes", async () => {
	vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
	const thread = takeThread();
	await releaseThread(thread, 0);
	expect(takeThread()).toBe(thread);
	await releaseThread(thread, 0);
	vi.runAllTimers();
	await once(thread, "exit");
	expect((await pdfToMarkdown(makePdf(["a"]))).markdown).toBe("## Page 1\n\na");
});

test("a thread that has taken much memory ends at once", async () => {
	const thread = takeThread();
	await releaseThread(thread, 100 * 2 ** 20);
	expect(thread.threadId).toBe(-1);
});

test("PDFs are read side by side, and after a failure and an abort", async () => {
	const read = async (text: string, signal?: AbortSignal) => (await pdfToMarkdown(makePdf([text]), signal)).markdown;
	expect(await Promise.all([read("a"), read("b")])).toEqual(["## Page 1\n\na", "## Page 1\n\nb"]);
	await expect(pdfToMarkdown(new Uint8Array(9))).rejects.toThrow("Unreadable PDF");
	expect(await read("c")).toBe("## Page 1\n\nc");
	const stop = new AbortController();
	const stopped = read("d", stop.signal);
	stop.abort(new Error("Esc"));
	await expect(stopped).rejects.toThrow("Esc");
	expect(await read("e")).toBe("## Page 1\n\ne");
});

test("a waiting thread does not keep the process alive", () => {
	const from = (path: string) => JSON.stringify(new URL(path, import.meta.url).href);
	const script = `import { pdfToMarkdown } from ${from("../../../src/web/pdf/read.ts")};
		import { makePdf } from ${from("./make-pdf.ts")};
		for (const text of "ab") console.log((await pdfToMarkdown(makePdf([text]))).markdown.at(-1));`;
	const options = { encoding: "utf8", timeout: 25_000 } as const;
	expect(execFileSync(process.execPath, ["--input-type=module", "-e", script], options)).toBe("a\nb\n");
}, 60_000);
