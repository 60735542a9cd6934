/** Many large pages at once, in the real Pi CLI. */
import { expect, test } from "vitest";
import { call, loopback, runJson, sandbox } from "../support.ts";
import { html, internet } from "./support.ts";

const table = (megabytes: number) =>
	`<table>${"<tr><td>12<td>ab<td>3.4<td>cd</tr>".repeat(megabytes * 30_000)}</table>`;

test("eight 8 MB tables at once are all read, in a heap of 768 MB", { timeout: 300_000 }, async () => {
	const body = table(8);
	const site = await loopback((_request, response) => response.setHeader("content-type", "text/html").end(body));
	const config = { web: { allowedHosts: [site.host] } };
	const box = await sandbox({ only: ["web"], config, env: { NODE_OPTIONS: "--max-old-space-size=768" } });
	box.model.play([Array.from({ length: 8 }, (_, n) => call("web_fetch", { url: `${site.url}/${n}`, limit: 200 }))]);
	const { results } = await runJson(box);
	expect(results.map(({ text }) => text.includes("| 12 | ab | 3.4 | cd |"))).toEqual(Array(8).fill(true));
});

test("an ordinary page does not wait for large ones, and one that waits can be cancelled", async () => {
	const net = await internet({ "large.test": html(table(2)), "small.test": html("<p>Small") });
	const cancel = new AbortController();
	const ended: string[] = [];
	const large = [1, 2, 3, 4, 5, 6].map((n) =>
		net.fetch(`large.test/${n}`, cancel.signal).then(() => ended.push("large")),
	);
	await Promise.race(large);
	await net.fetch("small.test");
	cancel.abort();
	await Promise.allSettled(large);
	expect(ended.length).toBeLessThan(6);
});
