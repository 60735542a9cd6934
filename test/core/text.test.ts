import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { pruneFolder } from "../../src/core/files.ts";
import { limitOutput, saveOutput } from "../../src/core/output.ts";
import { cutToBytes, safeLine, safeText, shorten } from "../../src/core/text.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { fc, sandbox } from "../support.ts";

test.each([
	["a\x1b[2Jb", "ab"],
	["a\x1b]2;title\x07b", "ab"],
	["a\x1b]8;;https://x.test\x1b\\b", "ab"],
	["a\x1b[?25lhidden cursor m", "ahidden cursor m"],
	["a\x1bPq\x1b\\b\x9b2Jc\x1bcd", "abcd"],
	["a\x1b]2;never ends", "a2;never ends"],
	["one\r\ntwo\rthree\tfour", "one\ntwo\nthree    four"],
	["rm \u202efdp.txt", "rm fdp.txt"],
	["漢字 👩‍👩‍👧 é", "漢字 👩‍👩‍👧 é"],
])("safeText(%j) is %j", (text, safe) => {
	expect(safeText(text)).toBe(safe);
});

test("no control character survives, however sequences are nested", async () => {
	const pieces = fc.array(
		fc.constantFrom("\x1b", "[", "]", "2", "J", ";", "\x07", "\x9b", "\x9d", "\\", "\r", "\n", "a"),
	);
	await fc.assert(
		fc.property(pieces, (parts) => {
			expect(safeText(parts.join("")).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
			expect(safeLine(parts.join(""))).not.toMatch(/\p{Cc}/u);
		}),
	);
});

test("a cut keeps the longest whole start that fits", async () => {
	await fc.assert(
		fc.property(fc.string({ unit: "binary" }), fc.nat(40), (text, maxBytes) => {
			const cut = cutToBytes(text, maxBytes);
			const [next] = text.slice(cut.length);
			expect(text.startsWith(cut) && cut.isWellFormed()).toBe(true);
			expect(Buffer.byteLength(cut)).toBeLessThanOrEqual(maxBytes);
			if (next) expect(Buffer.byteLength(cut + next)).toBeGreaterThan(maxBytes);
		}),
	);
});

test("shortened text fits, is marked, and has no half character", async () => {
	await fc.assert(
		fc.property(fc.string({ unit: "binary" }), fc.integer({ min: 1, max: 12 }), (text, most) => {
			const short = shorten(text, most);
			expect(short.length <= most && short.isWellFormed()).toBe(true);
			expect(short).toBe(text.length <= most ? text : `${text.slice(0, short.length - 1)}…`);
		}),
	);
});

test("long output fits its limit and is saved whole", async () => {
	enterSandbox(await sandbox());
	const whole = "漢".repeat(2000);
	const { text, file } = await limitOutput(whole, "answer.md", 1024);
	expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1024);
	expect(text).toMatch(/^漢+\n\n\[Cut here\. Read all 5\.9KB in .*answer\.md\]$/);
	expect(readFileSync(file, "utf8")).toBe(whole);
	expect(await limitOutput("short", "answer.md")).toEqual({ text: "short" });
});

test("output that cannot be saved is still returned, with the cause", async () => {
	enterSandbox(await sandbox({ files: { "~/.pi/agent/pi-essentials": "a file in the folder's place" } }));
	const { text, file } = await limitOutput("x".repeat(2000), "answer.md", 1024);
	expect(text).toMatch(/^x+\n\n\[Cut here\. The whole 2\.0KB could not be saved: ENOTDIR/);
	expect(file).toBeUndefined();
});

test("an outside name stays in the output folder, and old output is pruned", async () => {
	const box = await sandbox();
	enterSandbox(box);
	const [old, fresh] = [await saveOutput("../../escape.svg", "a"), await saveOutput("b.txt", "b")];
	expect(dirname(old)).toBe(box.path("~/.pi/agent/pi-essentials/output"));
	utimesSync(old, 0, 0);
	await pruneFolder(dirname(old), 60_000);
	expect(readdirSync(dirname(old))).toHaveLength(1);
	expect(existsSync(fresh)).toBe(true);
});
