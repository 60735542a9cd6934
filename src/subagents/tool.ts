/** The `subagent` tool as the model sees it. Every token here is paid on every request. */
import { type Static, Type } from "typebox";
import { type Fields, looseList, looseObject, mergeAliases, unquoteJson } from "../core/args.ts";
import { safeLine, shorten } from "../core/text.ts";

/** The type of the message that carries a background result. */
export const RESULT_MESSAGE = "essentials-subagent-result";

const MAX_ABOUT_CHARS = 120;

const ListedJob = Type.Object({ agent: Type.Optional(Type.String()), task: Type.String() });

export const Input = Type.Partial(
	Type.Object({
		agent: Type.String(),
		task: Type.String(),
		tasks: Type.Array(ListedJob, { description: "Jobs run in parallel; each may set model, outputSchema, todo" }),
		chain: Type.Array(ListedJob, { description: "Jobs run in order; {previous} in a task is the last answer" }),
		model: Type.String({ description: "provider/id" }),
		outputSchema: Type.Unsafe<Fields>({ type: "object", description: "JSON Schema for the answer" }),
		isolation: Type.Enum(["worktree"], { type: "string", description: "Edit a copy, return a patch" }),
		fork: Type.Boolean({ description: "Child sees this conversation" }),
		background: Type.Boolean({ description: "Return now; the result wakes you" }),
		todo: Type.Integer({ description: "Todo id that it completes" }),
		action: Type.Enum(["status", "steer", "cancel", "resume", "apply"], {
			type: "string",
			description: "On child id; task is the message",
		}),
		id: Type.String(),
	}),
);

const Outcome = Type.Object({
	id: Type.String(),
	status: Type.Enum(["queued", "running", "done", "failed", "stopped", "cancelled", "skipped"], { type: "string" }),
	answer: Type.Optional(Type.String()),
	output: Type.Optional(Type.Unknown({ description: "The answer, under outputSchema" })),
	error: Type.Optional(Type.String()),
	file: Type.Optional(Type.String({ description: "Holds the whole answer, if it was cut" })),
	patch: Type.Optional(Type.String()),
	changedFiles: Type.Optional(Type.Array(Type.String())),
});

export const Output = Type.Object({ children: Type.Array(Outcome) });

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
