/** Turns a call's arguments into jobs. Whatever can be refused is refused here, before anything starts. */
import { statSync } from "node:fs";
import type { Fields } from "../../core/args.ts";
import { advisedError, rewordError, ToolError } from "../../core/errors.ts";
import type { Agent } from "../agents/file.ts";
import { findAgent } from "../agents/find.ts";
import { type Arguments, DEFAULT_AGENT, Input } from "../tool.ts";
import { absolutePath } from "../tools/place.ts";
import { chooseModel, type ModelChoice, type ModelOffer } from "./models.ts";
import { checkSchema } from "./output-schema.ts";

const MAX_TASK_BYTES = 2 * 1024 * 1024;

export interface Job extends ModelChoice {
	agent: Agent;
	task: string;
	description?: string;
	/** The part of its task that its siblings do not share. */
	label?: string;
	/** An absolute path, if the job is not for its parent's folder. */
	cwd?: string;
	/** A command that must pass before the job is done. */
	check?: string;
	outputSchema?: Fields;
	isolated: boolean;
	fork: boolean;
	todo?: number;
}

interface Choices extends ModelOffer {
	custom: Agent[];
	maxParallel: number;
	/** Where a relative `cwd` starts. */
	cwd: string;
}

export function checkTask(task: unknown): string {
	if (typeof task !== "string" || !task.trim()) {
		throw advisedError('"task" is missing.', "Say what the child should do.");
	}
	if (Buffer.byteLength(task) <= MAX_TASK_BYTES) return task;
	throw advisedError("The task is larger than 2 MB.", "Put the material in a file and give its path.");
}

function optionalText(fields: Fields, key: string): string | undefined {
	const value = fields[key];
	if (value === undefined || typeof value === "string") return value;
	throw new Error(`"${key}" must be text.`);
}

/** The absolute path of an existing folder. */
export function checkFolder(written: string, base: string): string {
	const path = absolutePath(written, base);
	if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
	throw new Error(`"cwd" must be a folder that exists, and ${path} is not.`);
}

/** Pi checks only the declared fields of a job in a list, so the others are checked here. */
function toJob(fields: Fields, choices: Choices): Job {
	// Were `tools` or `worktree` ignored, the child would act where and how its parent did not mean it to.
	const unknown = Object.keys(fields).find((key) => !(key in Input.properties));
	if (unknown) {
		const known = "agent, task, description, model, cwd, check, outputSchema, isolation, fork and todo";
		throw advisedError(`A job has no "${unknown.slice(0, 80)}".`, `It takes ${known}; say the rest in the task.`);
	}
	const task = checkTask(fields.task);
	const agent = findAgent(optionalText(fields, "agent") ?? DEFAULT_AGENT, choices.custom);
	const cwd = checkFolder(optionalText(fields, "cwd") ?? ".", choices.cwd);
	const { todo, isolation, fork = false } = fields;
	if (todo !== undefined && !Number.isInteger(todo)) throw new Error('"todo" must be the number of a todo.');
	if (isolation !== undefined && isolation !== "worktree") throw new Error('"isolation" is "none" or "worktree".');
	if (typeof fork !== "boolean") throw new Error('"fork" must be true or false.');
	return {
		agent,
		task,
		description: optionalText(fields, "description"),
		cwd: cwd === choices.cwd ? undefined : cwd,
		check: optionalText(fields, "check"),
		...chooseModel(optionalText(fields, "model"), agent, choices),
		outputSchema: checkSchema(fields.outputSchema),
		isolated: isolation === "worktree" || agent.isolated === true,
		fork,
		todo: todo as number | undefined,
	};
}

/** Lanes run side by side. The jobs of one lane run in order, and share a worktree if any asks for one. */
export function planLanes(args: Arguments, choices: Choices): Job[][] {
	const { tasks, chain, ...shared } = args;
	const forms = [shared.task, tasks, chain].filter((form) => form !== undefined);
	const advice = 'Give exactly one of "task", "tasks" and "chain", or another "action".';
	if (forms.length === 0) throw advisedError('"task" is missing.', advice);
	if (forms.length > 1) throw new ToolError(advice, 'The call has more than one of "task", "tasks" and "chain".');
	const list = tasks ?? chain;
	if (!list) return [[toJob(shared, choices)]];
	if (tasks && tasks.length > choices.maxParallel) {
		throw advisedError(
			`One call takes ${choices.maxParallel} tasks, not ${tasks.length}.`,
			"Merge some, or call again.",
		);
	}
	const { check, todo, description: _ofWholeCall, ...defaults } = shared;
	const jobs = list.map((fields, index) => {
		try {
			// A chain is one piece of work, which its last step finishes.
			const finishes = tasks !== undefined || index === list.length - 1;
			return toJob({ ...defaults, ...(finishes ? { check, todo } : {}), ...fields }, choices);
		} catch (error) {
			throw rewordError(error, (text) => `${tasks ? "tasks" : "chain"}[${index}]: ${text}`);
		}
	});
	if (tasks) return jobs.map((job) => [job]);
	const isolated = jobs.some((job) => job.isolated);
	if (isolated && jobs.some(({ cwd }) => cwd !== jobs[0]?.cwd)) {
		throw new Error('The steps of an isolated chain share one copy, so they need the same "cwd".');
	}
	const taskOf = ({ task }: Job, index: number): string => (index === 0 ? insertPrevious(task, "") : task);
	return [jobs.map((job, index) => ({ ...job, isolated, task: taskOf(job, index) }))];
}

/** `split` and `join`, because `replaceAll` would expand a `$&` in the answer. */
export function insertPrevious(task: string, previous: string): string {
	return task.split("{previous}").join(previous);
}
