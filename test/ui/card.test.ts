import { expect, test } from "vitest";
import { mcpCard } from "../../src/mcp/view/cards.ts";
import { card as subagentCard } from "../../src/subagents/view/card.ts";
import { PLAIN } from "../../src/ui/frame.ts";

function shown(card: any, text: string, details: object, expanded = false, args = {}) {
	const context = { isError: true, args, keyText: () => "ctrl+o" };
	const result = { content: [{ type: "text", text }], details };
	return card.renderResult(result, { expanded }, PLAIN, context).render(80);
}

test("a server's own error is shown past its first sentence", () => {
	const text = "Request failed. The user can not be found.\nTry another name.";
	expect(shown(mcpCard, text, { failure: text })).toEqual(text.split("\n"));
});

const HINT = "(ctrl+o to expand)";

test("a failure's card is drawn from its details, whatever the model was told", () => {
	const details = { failure: "It broke." };
	expect(shown(subagentCard, "Quite other words.", details)).toEqual([`It broke. ${HINT}`]);
	expect(shown(subagentCard, "Quite other words.", details, true)).toEqual(["Quite other words."]);
});

test("a gate's refusal keeps its own words, though the arguments are faulty in another way", () => {
	const text = "Plan mode is on. Leave it with /plan.";
	expect(shown(mcpCard, text, {}, false, { action: "call", stray: 1 })).toEqual([text]);
});

test("an apply shows how its check ended, and expands to the output", () => {
	const check = { command: "npm test", exitCode: 1, output: "2 failed" };
	const details = { children: [], notice: "Applied", applied: [{ path: "a", added: 1 }], appliedCount: 1, check };
	const lines = ["Applied", "  a +1", "  ✗ exit 1 check: npm test"];
	expect(shown(subagentCard, "Mend them.", details)).toEqual(lines.with(2, `${lines[2]} (ctrl+o to expand)`));
	expect(shown(subagentCard, "Mend them.", details, true)).toEqual([...lines, "  2 failed"]);
});
