import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodeBody } from "../../src/web/fetch/encoding.ts";
import { fc } from "../support.ts";
import { internet } from "./support.ts";

const JAPANESE = "日本語のページ";
const ISO_2022_JP = "\x1b$BF|K\\8l$N%Z!<%8\x1b(B";
const read = async (body: Buffer, type?: string) =>
	(await internet({ "a.test": { body, headers: type ? { "content-type": type } : {} } })).fetch("a.test");

// Each row: the type that is sent, the real encoding, what comes before the words, and the words.
test.each([
	["text/plain; charset=Shift_JIS", "shift_jis", "", JAPANESE],
	['application/json; CHARSET="euc_jp"', "euc-jp", "", JAPANESE],
	["text/markdown; charset=cp932", "shift_jis", "", JAPANESE],
	["text/csv; charset=euc-kr", "cp949", "", "똠방각하"],
	["text/plain; charset=gb2312", "gb18030", "", "简体 𠀀"],
	["text/plain; charset=latin-1", "latin1", "", "café"],
	["text/plain; charset=iso-8859-1", "windows-1252", "", "“€5”"],
	["text/plain; charset=ibm437", "cp437", "", "╔═ café"],
	["text/plain; charset=utf-7", "utf-7", "", JAPANESE],
	["text/plain; charset=UTF-16", "utf-16be", "a", JAPANESE],
	["text/plain; charset=utf-32be", "utf-32be", "", JAPANESE],
	["text/plain", "utf-32le", "\ufeff", JAPANESE],
	["application/rss+xml", "koi8-r", '<?xml version="1.0" encoding="KOI8-R"?><rss>', "Привет"],
	["image/svg+xml", "latin1", "<?xml version='1.0' encoding='ISO-8859-1'?><svg>", "café"],
	["application/xhtml+xml", "shift_jis", '<?xml version="1.0" encoding="Shift_JIS"?><html><p>', JAPANESE],
	["text/xml", "utf-16le", '<?xml version="1.0" encoding="UTF-16"?><a>', JAPANESE],
	["text/xml", "utf-8", '<?xml version="1.0" encoding="UTF-16"?><a>', JAPANESE],
	["text/css", "iso-8859-2", '@charset "iso-8859-2"; /* ', "Łódź"],
	["text/plain; charset=utf-8", "windows-1251", "#!/usr/bin/python\r\n# -*- coding: cp1251 -*-\r\n", "Привет"],
	["text/plain", "euc-jp", ";; -*- coding: euc-jp-unix -*-\n", JAPANESE],
	["text/plain", "big5", 'msgstr ""\n"Content-Type: text/plain; charset=BIG5\\n"\n', "繁體"],
	["text/html", "gbk", '<!-- <meta charset="koi8-r"> --><meta charset="gbk"><p>', "模"],
	["text/html", "gbk", '<meta content="text/html; charset=gb2312" http-equiv=Content-Type><p>', "简体"],
	["text/html", "shift_jis", `<script>${" ".repeat(99_000)}</script><meta charset=shift_jis><p>`, JAPANESE],
	["text/html; charset=utf-8", "shift_jis", "<meta charset=shift_jis><p>", JAPANESE],
	["text/html; charset=utf-8", "utf-8", "<meta charset=shift_jis><p>", JAPANESE],
	["text/html; charset=iso-8859-1", "utf-8", "<meta charset=utf-8><p>", JAPANESE],
	["text/html; charset=koi8-r", "koi8-r", "<meta charset=utf-8><p>", "Привет"],
	["text/html; charset=none", "koi8-r", "<meta charset=koi8-r><p>", "Привет"],
	[undefined, "utf-16be", "\ufeff<!doctype html><p>", JAPANESE],
])("%s in %s", async (type, encoding, start, words) => {
	const { content, notes } = await read(iconv.encode(start + words, encoding), type);
	expect([content.trim().slice(-words.length), notes]).toEqual([words, []]);
	expect(content).not.toMatch(/<p>|\ufeff/);
});

test.each(["text/html", "text/html; charset=utf-8", "text/html; charset=iso-2022-jp"])(
	"ISO-2022-JP, which is all ASCII, is read when sent as %s",
	async (type) => {
		const { content } = await read(Buffer.from(`<meta charset=iso-2022-jp><p>${ISO_2022_JP}`), type);
		expect(content.trim()).toBe(JAPANESE);
	},
);

test("an encoding that is not declared, or not supported, is said to be so", async () => {
	expect((await read(Buffer.from("café au lait", "latin1"), "text/plain")).text).toMatch(/windows-1252.*café/s);
	expect((await read(Buffer.from("~{Dc:C~}"), "text/plain; charset=hz-gb-2312")).notes[0]).toContain("hz-gb-2312");
	expect((await read(Buffer.from("# Encoding: basics"), "text/markdown")).notes).toEqual([]);
	expect((await read(Buffer.from("café"), "text/plain; charset=binary")).content).toBe("café");
});

test("UTF-8 that is cut anywhere stays UTF-8, and no bytes make decoding throw", async () => {
	await fc.assert(
		fc.property(fc.string({ unit: "grapheme" }), fc.nat(), (text, cut) => {
			const bytes = Buffer.from(`a${text}`).subarray(0, 1 + (cut % 40));
			expect(decodeBody(bytes).text).toBe(bytes.toString());
		}),
	);
	const label = fc.constantFrom(
		"utf-16",
		"utf-32",
		"iso-2022-kr",
		"replacement",
		"__proto__",
		"constructor",
		"hex",
		"",
	);
	await fc.assert(
		fc.property(fc.uint8Array(), label, (bytes, name) => {
			expect(decodeBody(Buffer.from(bytes), `text/plain; charset=${name}`).text).toBeTypeOf("string");
		}),
	);
});
