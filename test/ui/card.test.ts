import { expect, test } from "vitest";
import { mcpCard } from "../../src/mcp/view/cards.ts";
import { card as subagentCard } from "../../src/subagents/view/card.ts";
import { forUser } from "../../src/ui/card.ts";
import { PLAIN } from "../../src/ui/frame.ts";

test.each([
	["Blocked: the user declined to open a.test:80. Do not try again.", "Blocked: you declined to open a.test:80."],
	['There is no todo list. Leave out "todo".', "There is no todo list."],
	["Too large: it is over 1.5 MB. The user can raise web.max.", "Too large: it is over 1.5 MB. You can raise web.max."],
	['Server "a" is disabled. To use it: /mcp enable a', 'Server "a" is disabled. To use it: /mcp enable a'],
	['It failed: {"message":"No credit. Pay."}', 'It failed: {"message":"No credit. Pay."}'],
	["Search failed: none answered.\n- exa: Busy. Try again.", "Search failed: none answered.\n- exa: Busy."],
	["Validation failed:\n  - a: missing\nPut these in args: a", "Validation failed:\n  - a: missing"],
	["It did not start.\nIts last output:\na\nb\nNo licence. Buy one.", "It did not start.\nb\nNo licence. Buy one."],
	["\x1b]0;x\x07Broken", "Broken"],
])("an error's card leaves out the orders to the model: %#", (message, shown) => {
	expect(forUser(message)).toBe(shown);
});

function shown(card: any, text: string, details: object, expanded = false) {
	const context = { isError: true, keyText: () => "ctrl+o" };
	const result = { content: [{ type: "text", text }], details };
	return card.renderResult(result, { expanded }, PLAIN, context).render(80);
}

test("a server's own error is shown past its first sentence", () => {
	const text = "Request failed. The user can not be found.\nTry another name.";
	expect(shown(mcpCard, text, { failure: text })).toEqual(text.split("\n"));
});

test("an apply shows how its check ended, and expands to the output", () => {
	const check = { command: "npm test", exitCode: 1, output: "2 failed" };
	const details = { children: [], notice: "Applied", applied: [{ path: "a", added: 1 }], appliedCount: 1, check };
	const lines = ["Applied", "  a +1", "  ✗ exit 1 check: npm test"];
	expect(shown(subagentCard, "Mend them.", details)).toEqual(lines.with(2, `${lines[2]} (ctrl+o to expand)`));
	expect(shown(subagentCard, "Mend them.", details, true)).toEqual([...lines, "  2 failed"]);
});
