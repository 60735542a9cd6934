import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { PLAIN } from "../../src/ui/frame.ts";
import { activityPanel } from "../../src/web/view/activity.ts";
import { fetchTarget, searchTarget } from "../../src/web/view/cards.ts";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { call, fc, loopback, sandbox } from "../support.ts";

const entry = (rest = {}): any => ({
	kind: "fetch",
	target: "a.test/x",
	state: "done",
	outcome: "1.2k chars",
	ms: 812,
	...rest,
});

test("the panel puts running calls first, and says who made each", () => {
	const entries = [
		entry({ state: "failed", outcome: "HTTP 404: https://a.test/x. Check it." }),
		entry({ child: "scout#2" }),
		entry({ kind: "search", target: '"q"', state: "running", outcome: "" }),
	];
	const draw = (rows: number) =>
		activityPanel(entries)
			.render({ style: PLAIN, width: 64, rows })
			.map((line) => line.replace(/ {2,}|─{3,}/g, "|"));
	expect(draw(6)).toEqual([
		"── Web activity | 1 running",
		'|SEARCH "q"|…',
		"|FETCH|a.test/x|HTTP 404|812ms ✗",
		"|FETCH|scout#2 a.test/x|1.2k chars|812ms ✓",
	]);
	expect(draw(1)).toEqual(['── Web … "q" | 1 running']);
});

test.each(["https://me:pw@a.test/@b", " <HTTP://me:p@w@a.test/@b", "ftp://me:pw@a.test/@b", "//me:pw@a.test/@b"])(
	"a card leaves out the password of %s",
	(url) => expect(fetchTarget({ url })).toMatch(/^(ftp:\/\/)?a\.test\/@b$/),
);

test("a card shows a call however it was spelled", () => {
	expect(searchTarget({ q: "a b", recencyFilter: "week", domain: "a.test" })).toBe('"a b" · past week · a.test');
	expect(fetchTarget({ url: "a.test", offset: "0", find: null })).toBe("a.test");
	expect(searchTarget({ query: "a", recency: "any", domains: [""], read: false })).toBe('"a"');
	expect(fetchTarget({ url: "a.test", find: "", prompt: "Why?" })).toBe('a.test · find "Why?"');
});

test("the panel fits any room", async () => {
	const words = fc.string({ unit: fc.constantFrom("a", " ", "語", "😀"), maxLength: 120, size: "large" });
	const entries = fc.array(
		fc
			.record({ target: words, outcome: words, child: words, state: fc.constantFrom("running", "done", "failed") })
			.map(entry),
		{ minLength: 1 },
	);
	await fc.assert(
		fc.property(entries, fc.integer({ min: 1, max: 160 }), fc.integer({ min: 1, max: 6 }), (list, width, rows) => {
			const lines = activityPanel(list).render({ style: PLAIN, width, rows, key: "alt+w" });
			expect(lines.length).toBeLessThanOrEqual(rows);
			for (const line of lines) expect(visibleWidth(line)).toBeLessThanOrEqual(width);
		}),
	);
});

test("in the terminal: a one-line card that expands, no panel when idle, Esc, /web and /reload", async () => {
	const site = await loopback((request, response) => {
		if (request.url === "/slow") return;
		response.setHeader("content-type", "text/markdown").end("The body\x1b]0;owned\x07 of the page");
	});
	const box = await sandbox({
		only: ["web"],
		config: { web: { allowedHosts: [site.host], fetch: { timeoutMs: 80_000 } } },
	});
	const pi = await startTerminal(box, { rows: 40 });
	box.model.play([
		call("web_fetch", { url: `http://me:hunter2@${site.host}/a` }),
		call("web_fetch", { url: `${site.url}/slow` }),
	]);
	pi.submit("go");
	expect(await pi.sees(/FETCH .*\/slow +…/)).not.toMatch(/The body|hunter2/);
	pi.press(KEY.esc);
	await pi.loses("── Web");
	expect(await pi.sees("Cancelled.")).toMatch(/web_fetch \S+\/a → \d+ chars *\n *\n/);
	pi.press(KEY.ctrlO);
	await pi.sees("The body of the page");
	expect(pi.log.written).not.toContain("owned");
	pi.press(KEY.alt("w"));
	await pi.sees(/FETCH .*\/slow +Cancelled/);
	pi.press(KEY.alt("w"));
	await pi.loses("── Web");
	pi.submit("/web");
	await pi.sees("c clear");
	pi.press("c");
	await pi.loses("Web activity");

	const { cacheId } = pi.results()[0].structuredContent;
	await pi.runtime.session.reload();
	box.model.play([call("web_fetch", { cacheId })]);
	await pi.prompt();
	expect(pi.results().at(-1)?.text).toContain("Pass the url again");
});
