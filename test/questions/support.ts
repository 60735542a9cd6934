import { validateToolArguments } from "@earendil-works/pi-ai";
import { DECLARATION, prepareArguments } from "../../src/questions/arguments.ts";
import { checkQuestions, toItems } from "../../src/questions/items.ts";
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
	const { questions } = validateToolArguments(DECLARATION, toolCall);
	checkQuestions(questions);
	return toItems(questions);
}
