import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { signature, toolSummary } from "../../src/mcp/catalog/signature.ts";
import { findTools } from "../../src/mcp/tool/search.ts";
import { asTools, hasRealTools, realQueries, realTools } from "./real-tools.ts";

function searcher(tools) {
	const all = new Map(tools.map((tool) => [tool.id, tool]));
	return (query: string) => {
		const { tools: best, lines, others } = findTools({ action: "search", query }, all, tools);
		const text = [...best.map((tool) => `${signature(tool)} - ${toolSummary(tool)}`), ...lines].join("\n");
		const named = Object.entries(others).flatMap(([server, names]) => names.map((name) => `${server}/${name}`));
		return { text, named: [...best.map(({ server, name }) => `${server.name}/${name}`), ...named] };
	};
}

test("the right tool of eight real servers is named for 99% of requests, within 3,000 characters on average", ({
	skip,
}) => {
	skip(!hasRealTools, "the real tool lists are not on this machine");
	const everyday = readFileSync(new URL("everyday-searches.txt", import.meta.url), "utf8")
		.trim()
		.split("\n")
		.slice(1)
		.map((line) => line.split("|"))
		.map(([query, right]) => ({ query, right: right.split(" ") }));
	const plain = realQueries().map(({ query, server, tool, also = [] }) => ({
		query,
		right: [`${server}/${tool}`, ...also],
	}));
	const search = searcher(realTools());
	const results = [...plain, ...everyday].map(({ query, right }) => ({ right, ...search(query) }));
	const found = results.filter(({ right, named }) => right.some((tool) => named.includes(tool)));
	expect(found.length / results.length).toBeGreaterThanOrEqual(0.99);
	expect(results.reduce((sum, { text }) => sum + text.length, 0) / results.length).toBeLessThanOrEqual(3000);
});

test("a huge server neither floods the result nor crowds out another's hit", () => {
	const many = Array.from({ length: 1000 }, (_, index) => ({ name: `list_things_${index}` }));
	const hits = ["a", "b", "c", "d", "e"].map((letter) => ({ name: `invoice_${letter}` }));
	const other = { name: "odd name\u001b[2J", description: "Sends an invoice" };
	const { text } = searcher([...asTools("big", [...hits, ...many]), ...asTools("small", [other])])("invoice");
	expect(text).toContain('small: "odd name"');
	expect(text).toMatch(/Not named: big 9\d\d\./);
	expect(text.length).toBeLessThan(3000);
});
