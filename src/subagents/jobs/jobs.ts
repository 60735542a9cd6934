/** Turns a call's arguments into jobs. Whatever can be refused is refused here, before anything starts. */
import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import { type Api, type Model, validateToolArguments } from "@earendil-works/pi-ai";
import { type Fields, isRecord } from "../../core/args.ts";
import { errorMessage } from "../../core/text.ts";
import { isValidationFailure } from "../../pi/validation.ts";
import { type Arguments, Input } from "../tool.ts";
import { type Agent, findAgent, withBuiltIns } from "./agents.ts";
import { resolveModel } from "./models.ts";

const MAX_TASK_BYTES = 2 * 1024 * 1024;

/** Other tools' names for a job's caption, which changes nothing. */
const CAPTIONS = ["description", "label", "name", "title"];

export interface Job {
	agent: Agent;
	task: string;
	model: Model<Api>;
	thinking?: ThinkingLevel;
	outputSchema?: Fields;
	isolated: boolean;
	fork: boolean;
	todo?: number;
}

export interface Choices {
	custom: Agent[];
	maxParallel: number;
	/** The parent's, which a job inherits. */
	model: Model<Api>;
	thinking?: ThinkingLevel;
	available(): Model<Api>[];
}

export function checkTask(task: unknown): string {
	if (typeof task !== "string" || !task.trim()) throw new Error('"task" is missing. Say what the child should do.');
	if (Buffer.byteLength(task) <= MAX_TASK_BYTES) return task;
	throw new Error("The task is larger than 2 MB. Put the material in a file and give its path.");
}

function checkSchema(schema: unknown): Fields | undefined {
	if (schema === undefined) return undefined;
	const isObjectSchema = isRecord(schema) && (schema.type === "object" || (!schema.type && schema.properties));
	if (!isObjectSchema) {
		throw new Error('"outputSchema" must be a JSON Schema with "type": "object". Put a list or text in a property.');
	}
	const parameters = { ...schema, type: "object" };
	const name = "result";
	try {
		// Pi compiles a schema when it first checks something against it.
		validateToolArguments({ name, description: "", parameters }, { type: "toolCall", id: "", name, arguments: {} });
	} catch (error) {
		const cause = errorMessage(error);
		if (!isValidationFailure(cause, name)) throw new Error(`"outputSchema" is not valid: ${cause}`);
	}
	return parameters;
}

/** Pi checks only `agent` and `task` of a job in a list, as declaring the rest twice more would cost every request. */
function toJob(fields: Fields, choices: Choices): Job {
	// Were `cwd`, `tools` or `worktree` ignored, the child would act where and how its parent did not mean it to.
	const unknown = Object.keys(fields).find((key) => !(key in Input.properties) && !CAPTIONS.includes(key));
	if (unknown) {
		const known = "agent, task, model, outputSchema, isolation, fork and todo";
		throw new Error(`A job has no "${unknown.slice(0, 80)}". It takes ${known}; say the rest in the task.`);
	}
	const task = checkTask(fields.task);
	if (typeof fields.agent !== "string") {
		const names = withBuiltIns(choices.custom).map(({ name }) => name);
		throw new Error(`"agent" is missing. Choose from ${names.join(", ")}.`);
	}
	const agent = findAgent(fields.agent, choices.custom);
	const { model = agent.model, todo, isolation, fork = false } = fields;
	if (model !== undefined && typeof model !== "string") throw new Error('"model" must be text, as in provider/id.');
	if (todo !== undefined && !Number.isInteger(todo)) throw new Error('"todo" must be the number of a todo.');
	if (isolation !== undefined && isolation !== "worktree") throw new Error('"isolation" can only be "worktree".');
	if (typeof fork !== "boolean") throw new Error('"fork" must be true or false.');
	const named = model ? resolveModel(model, choices.available(), choices.model) : undefined;
	return {
		agent,
		task,
		model: named?.model ?? choices.model,
		thinking: named?.thinking ?? agent.thinking ?? choices.thinking,
		outputSchema: checkSchema(fields.outputSchema),
		isolated: isolation === "worktree" || agent.isolated === true,
		fork,
		todo: todo as number | undefined,
	};
}

/** Lanes run side by side. The jobs of one lane run in order, and share a worktree if any asks for one. */
export function planLanes(args: Arguments, choices: Choices): Job[][] {
	const { tasks, chain, ...shared } = args;
	if ([shared.task, tasks, chain].filter((form) => form !== undefined).length !== 1) {
		throw new Error('Give exactly one of "task", "tasks" and "chain", or an "action".');
	}
	const list = tasks ?? chain;
	if (!list) return [[toJob(shared, choices)]];
	if (tasks && tasks.length > choices.maxParallel) {
		throw new Error(`One call takes ${choices.maxParallel} tasks, not ${tasks.length}. Merge some, or call again.`);
	}
	const jobs = list.map((fields, index) => {
		try {
			return toJob({ ...shared, ...fields }, choices);
		} catch (error) {
			throw new Error(`${tasks ? "tasks" : "chain"}[${index}]: ${errorMessage(error)}`, { cause: error });
		}
	});
	if (tasks) return jobs.map((job) => [job]);
	return [jobs.map((job) => ({ ...job, isolated: jobs.some(({ isolated }) => isolated) }))];
}

/** `split` and `join`, because `replaceAll` would expand a `$&` in the answer. */
export function insertPrevious(task: string, previous: string): string {
	return task.split("{previous}").join(previous);
}
