import { readFileSync } from "node:fs";
import { prepareCall } from "../../src/todos/arguments.ts";
import { EMPTY } from "../../src/todos/list.ts";
import { reportChange } from "../../src/todos/report.ts";
import { apply } from "../../src/todos/rules.ts";
import { ENTRY_TYPE } from "../../src/todos/schema.ts";
import { call } from "../support.ts";

export const todo = (action, items?) => call("todo", { action, items });

/** A list that takes calls as the tool does, without Pi. */
export function planOf(...items) {
	const plan = {
		list: EMPTY,
		run(args) {
			const request = prepareCall(args);
			const before = plan.list;
			plan.list = apply(before, request);
			return reportChange(before.tasks, plan.list.tasks, request).text;
		},
		tasks: () => [...plan.list.tasks.values()],
		statuses: () => plan.tasks().map(({ status }) => status),
	};
	if (items.length > 0) plan.run({ action: "create", items });
	return plan;
}

/** A session branch: stored changes, and whole entries where they have a `type`. */
export const branchOf = (changes): any[] =>
	changes.map((data, index) => ({
		id: `e${index}`,
		parentId: index > 0 ? `e${index - 1}` : null,
		...(data?.type ? data : { type: "custom", customType: ENTRY_TYPE, data: JSON.parse(JSON.stringify(data)) }),
	}));

export const sessionFile = async (rpc): Promise<string> => (await rpc.send({ type: "get_state" })).data.sessionFile;

export const sessionLines = (file) => readFileSync(file, "utf8").trimEnd().split("\n");

/** The restatements in a request to the model. */
export const notesIn = (request): string[] =>
	request.prompts.filter((text) => text.includes("note from the todo tool"));
