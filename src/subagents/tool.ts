/** The `subagent` tool as the model sees it. Every token here is paid on every request. */
import { type Static, Type } from "typebox";
import { type Fields, isFiller, looseList, mergeAliases, unquoteJson, withoutFillers } from "../core/args.ts";

/** The type of the message that carries a background result. */
export const RESULT_MESSAGE = "essentials-subagent-result";

/** The type of the session entries that hold a child's record. */
export const CHILD_ENTRY = "essentials-subagent-child";

export const DEFAULT_AGENT = "worker";

const text = (description?: string) => Type.Optional(Type.String(description ? { description } : {}));
const choice = <const Values extends string[]>(values: readonly [...Values], description: string) =>
	Type.Optional(Type.Enum(values, { type: "string", description }));

/** Only what tends to differ between jobs is declared here too. The other fields of a job work as well. */
const ListedJob = Type.Object(
	{ task: Type.String(), agent: text(), description: text(), todo: Type.Optional(Type.Integer()) },
	{ additionalProperties: true },
);

export const Input = Type.Object({
	action: choice(
		["run", "status", "steer", "cancel", "resume", "apply", "agents"],
		"steer: message a running child. resume: continue an ended one, also on another model. apply: merge its patch, then run check. agents: list them, by a topic in task",
	),
	id: text("Child, as worker#1; all to cancel or apply"),
	agent: text(),
	task: text("Or the message to steer or resume"),
	description: text("Short label"),
	tasks: Type.Optional(Type.Array(ListedJob, { description: "Parallel jobs; other fields are their defaults" })),
	chain: Type.Optional(Type.Array(ListedJob, { description: "Jobs in order; {previous} is the last answer" })),
	model: text("provider/id"),
	cwd: text(),
	check: text("Command that must pass when it is done, as npm test"),
	isolation: choice(["none", "worktree"], "worktree: edits a copy, returns a patch file to apply"),
	outputSchema: Type.Optional(
		Type.Unsafe<Fields>({ type: "object", additionalProperties: true, description: "JSON Schema for the answer" }),
	),
	fork: Type.Optional(Type.Boolean({ description: "Child sees this conversation" })),
	background: Type.Optional(Type.Boolean({ description: "Return now; each result wakes you" })),
	todo: Type.Optional(Type.Integer({ description: "Todo id that it completes" })),
});

const STATUSES = ["queued", "running", "done", "failed", "stopped", "cancelled", "interrupted", "skipped"] as const;
const Command = Type.Object({ command: Type.String(), exitCode: Type.Optional(Type.Integer()) });

const Outcome = Type.Object({
	id: Type.String(),
	status: Type.Enum(STATUSES, { type: "string" }),
	task: text("Its start, in a status"),
	answer: text(),
	output: Type.Optional(Type.Unknown({ description: "The answer, under outputSchema" })),
	error: text(),
	file: text("Holds the whole answer, if it was cut"),
	patch: text("The path of its patch file"),
	changedFiles: Type.Optional(Type.Array(Type.String())),
	commands: Type.Optional(Type.Array(Command, { description: "Its last commands" })),
	check: Type.Optional(Command),
	unseenUrls: Type.Optional(Type.Array(Type.String(), { description: "Cited, but never fetched or found" })),
});

export const Output = Type.Object({
	children: Type.Array(Outcome),
	agents: Type.Optional(Type.Array(Type.Object({ name: Type.String(), description: Type.String() }))),
});

export type Arguments = Static<typeof Input>;
export type Outcome = Static<typeof Outcome>;

/** The custom agents are listed after it. */
export const DESCRIPTION =
	"Delegate sizeable work to a child with a fresh context; give it a self-contained task. " +
	"Agents: worker (default; edits), scout (reads files and web; no shell), reviewer (checks changes), oracle (second opinion).";

const SPELLINGS = {
	agent: ["subagent_type"],
	task: ["prompt", "message"],
	outputSchema: ["output_schema"],
	background: ["async", "run_in_background"],
};

/** Other tools' names for a job's description. */
const CAPTIONS = ["label", "name", "title"];

function prepareJob(value: unknown, name?: string): Fields {
	const job = mergeAliases(withoutFillers(value, { name }), SPELLINGS);
	for (const caption of CAPTIONS) {
		job.description ??= job[caption];
		delete job[caption];
	}
	for (const flag of ["fork", "background"]) {
		if (job[flag] === "true" || job[flag] === "false") job[flag] = job[flag] === "true";
	}
	if (job.isolation === "none") delete job.isolation;
	if (job.action === "run") delete job.action;
	if (typeof job.todo === "string" && /^#?\d+$/.test(job.todo)) job.todo = Number(job.todo.replace("#", ""));
	job.outputSchema = unquoteJson(job.outputSchema);
	return withoutFillers(job);
}

function prepareJobs(value: unknown, key: string): Fields[] {
	const isBareTask = (item: unknown): boolean => typeof item === "string" && unquoteJson(item) === item;
	const items = (looseList(value) ?? []).map((item) => (isBareTask(item) ? { task: item } : item));
	return items.map((item, index) => prepareJob(item, `${key}[${index}]`)).filter((job) => !isFiller(job));
}

export function prepareArguments(value: unknown): Arguments {
	const args = prepareJob(value);
	for (const key of ["tasks", "chain"]) args[key] = prepareJobs(args[key], key);
	const prepared = withoutFillers(args);
	// A model that must fill every field may pick any action, and "status" has no use for a whole job.
	const hasJob = prepared.tasks || prepared.chain || (prepared.agent && prepared.task);
	if (prepared.action === "status" && !prepared.id && hasJob) delete prepared.action;
	return prepared;
}
