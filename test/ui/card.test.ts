import { expect, test } from "vitest";
import { forUser } from "../../src/ui/card.ts";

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
