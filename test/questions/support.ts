import { validateToolArguments } from "@earendil-works/pi-ai";
import { vi } from "vitest";
import { prepareArguments, toQuestions } from "../../src/questions/arguments.ts";
import { checkQuestions, toItems } from "../../src/questions/items.ts";
import { DECLARATION } from "../../src/questions/schema.ts";
import { UNREAD_MS } from "../../src/questions/view/screen.ts";
import { call } from "../support.ts";

export const ask = (...questions: unknown[]) => call(DECLARATION.name, { questions });

export const CACHE = { id: "cache", header: "Cache", question: "Which cache?", options: ["Memory", "Redis", "None"] };
export const EXTRAS = {
	id: "extras",
	header: "Extras",
	question: "Which extras?",
	multiSelect: true,
	options: ["Logs", "Metrics", "Traces"],
};
export const NAME = { id: "name", header: "Name", question: "Name the service" };

/** Arguments taken the way that Pi and the tool take them. */
export function itemsOf(args: unknown) {
	const toolCall = { type: "toolCall", id: "1", name: DECLARATION.name, arguments: prepareArguments(args) } as const;
	const questions = toQuestions(validateToolArguments(DECLARATION, toolCall));
	checkQuestions(questions);
	return toItems(questions);
}

const realNow = performance.now.bind(performance);
let skippedMs = 0;

/** Moves the clock on by the time in which an open form takes no answer. */
export function readForm() {
	skippedMs += UNREAD_MS;
	vi.spyOn(performance, "now").mockImplementation(() => realNow() + skippedMs);
}

/** Stops the clock until {@link readForm}, so that a form counts as just opened however slow the machine is. */
export function stopClock() {
	vi.spyOn(performance, "now").mockReturnValue(realNow() + skippedMs);
}
