/** The `subagent` tool as the model sees it. Every token here is paid on every request. */
import type { Static } from "typebox";
import { type Fields, looseList, looseObject, mergeAliases, unquoteJson } from "../core/args.ts";
import { safeLine, shorten } from "../core/text.ts";

/** The type of the message that carries a background result. */
export const RESULT_MESSAGE = "essentials-subagent-result";

const MAX_ABOUT_CHARS = 120;
const text = { type: "string" } as const;
const job = { type: "object", required: ["task"], properties: { agent: text, task: text } } as const;

export const Input = {
	type: "object",
	properties: {
		agent: text,
		task: text,
		tasks: { type: "array", items: job, description: "Jobs run in parallel; each may set model, outputSchema, todo" },
		chain: { type: "array", items: job, description: "Jobs run in order; {previous} in a task is the last answer" },
		model: { type: "string", description: "provider/id" },
		outputSchema: { type: "object", description: "JSON Schema for the answer" },
		isolation: { type: "string", enum: ["worktree"], description: "Edit a copy, return a patch" },
		fork: { type: "boolean", description: "Child sees this conversation" },
		background: { type: "boolean", description: "Return now; the result wakes you" },
		todo: { type: "integer", description: "Todo id that it completes" },
		action: {
			type: "string",
			enum: ["status", "steer", "cancel", "resume"],
			description: "On child id; task is the message",
		},
		id: text,
	},
} as const;

const Outcome = {
	type: "object",
	required: ["id", "status"],
	properties: {
		id: text,
		status: { type: "string", enum: ["queued", "running", "done", "failed", "stopped", "cancelled", "skipped"] },
		answer: text,
		output: { type: "object", description: "The answer, under outputSchema" },
		error: text,
		file: { type: "string", description: "Holds the whole answer, if it was cut" },
		patch: text,
		changedFiles: { type: "array", items: text },
	},
} as const;

export const Output = {
	type: "object",
	required: ["children"],
	properties: { children: { type: "array", items: Outcome } },
};

export type Arguments = Static<typeof Input>;
export type Outcome = Static<typeof Outcome>;

export function describeTool(custom: { name: string; description: string }[]): string {
	const listed = custom.map(({ name, description }) => `\n${name}: ${shorten(safeLine(description), MAX_ABOUT_CHARS)}`);
	return (
		"Delegate sizeable work to a child with a fresh context; give it a self-contained task. " +
		"Agents: scout (read-only research), worker (edits), reviewer (checks changes), oracle (second opinion)." +
		listed.join("")
	);
}

function prepareJob(value: unknown, name?: string): Fields {
	const job = mergeAliases(looseObject(value, name), {
		agent: ["subagent_type"],
		task: ["prompt", "message"],
		outputSchema: ["output_schema"],
		background: ["async", "run_in_background"],
	});
	// Some models fill in every field, with "" or [] for those that they do not mean.
	for (const [key, field] of Object.entries(job)) {
		if (field === "" || (typeof field === "object" && Object.keys(field ?? {}).length === 0)) delete job[key];
	}
	if (job.todo === 0) delete job.todo;
	if (job.isolation === "none") delete job.isolation;
	if (job.fork === "true" || job.fork === "false") job.fork = job.fork === "true";
	if (job.outputSchema) job.outputSchema = unquoteJson(job.outputSchema);
	if (typeof job.todo === "string" && /^#?\d+$/.test(job.todo)) job.todo = Number(job.todo.replace("#", ""));
	return job;
}

export function prepareArguments(value: unknown): Arguments {
	const args = prepareJob(value);
	for (const key of ["tasks", "chain"]) {
		const toJob = (job: unknown): unknown =>
			typeof job === "string" && unquoteJson(job) === job ? { task: job } : job;
		if (args[key]) args[key] = looseList(args[key])?.map((job, index) => prepareJob(toJob(job), `${key}[${index}]`));
	}
	return args;
}
