/** The `subagent` tool as the model sees it. Every token here is paid on every request. */
import { type Static, Type } from "typebox";
import {
	type Fields,
	isFiller,
	looseList,
	looseObject,
	mergeAliases,
	unquoteJson,
	withoutFillers,
} from "../core/args.ts";

/** The type of the message that carries a background result. */
export const RESULT_MESSAGE = "essentials-subagent-result";

/** The type of the session entries that hold a child's record. */
export const CHILD_ENTRY = "essentials-subagent-child";

export const DEFAULT_AGENT = "worker";

const text = (description?: string) => Type.Optional(Type.String(description ? { description } : {}));
const choice = <const Values extends string[]>(values: readonly [...Values], description?: string) =>
	Type.Optional(Type.Enum(values, { type: "string", ...(description && { description }) }));
const isolation = (description?: string) => choice(["none", "worktree"], description);

/** An item declares what tends to differ between the jobs of its list. The other fields of a job work as well. */
const stepFields = { task: Type.String(), agent: text(), description: text(), model: text() };
const ChainStep = Type.Object(stepFields, { additionalProperties: true });
const ParallelJob = Type.Object(
	{ ...stepFields, cwd: text(), check: text(), isolation: isolation(), todo: Type.Optional(Type.Integer()) },
	{ additionalProperties: true },
);

export const Input = Type.Object({
	action: choice(
		["run", "status", "steer", "cancel", "resume", "apply", "agents"],
		"steer: send task to a running child. resume: to an ended one, also on another model. apply: merge its patch. agents: find by topic in task",
	),
	id: text("Child, as worker#1; all for status, cancel or apply"),
	agent: text(),
	task: text(),
	description: text("Short label"),
	tasks: Type.Optional(Type.Array(ParallelJob, { description: "Parallel jobs; top-level fields are defaults" })),
	chain: Type.Optional(Type.Array(ChainStep, { description: "Jobs in order; {previous} is the last answer" })),
	model: text("provider/id"),
	cwd: text("Relative to the project"),
	check: text("Command that must pass after the job or apply"),
	isolation: isolation("worktree: edits a copy, returns a patch file to apply"),
	outputSchema: Type.Optional(
		Type.Unsafe<Fields>({
			type: "object",
			additionalProperties: true,
			description: "Answer's JSON Schema; type may be array",
		}),
	),
	fork: Type.Optional(Type.Boolean({ description: "Child sees this conversation" })),
	background: Type.Optional(Type.Boolean({ description: "Return now; each result wakes you" })),
	todo: Type.Optional(Type.Integer({ description: "Todo id it completes" })),
});

const STATUSES = ["queued", "running", "done", "failed", "stopped", "cancelled", "interrupted", "skipped"] as const;
const Command = Type.Object({ command: Type.String(), exitCode: Type.Optional(Type.Integer()) });

const ChildOutcome = Type.Object({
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
	children: Type.Array(ChildOutcome),
	agents: Type.Optional(Type.Array(Type.Object({ name: Type.String(), description: Type.String() }))),
});

/** `strayIsolation` is set by {@link prepareArguments} where it took `isolation: "worktree"` for a filler. */
export type Arguments = Static<typeof Input> & { strayIsolation?: true };
export type ChildOutcome = Static<typeof ChildOutcome>;

/** The custom agents are listed after it. */
export const SUBAGENT_DESCRIPTION =
	"Delegate a sizeable, self-contained task to a child with a fresh context. " +
	"Agents: worker (default; only it edits), scout (files, web; no shell), reviewer (has shell), oracle (second opinion; shell).";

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
	const jobs = items.map((item, index) => prepareJob(item, `${key}[${index}]`));
	// A blank item may still hold some value of the enum.
	return jobs.filter(({ isolation: _any, ...job }) => !isFiller(job));
}

/** Whether the call is a job, and its action the pick of a model that must give every enum a value. */
function hasStrayAction({ action, id, agent, task, tasks, chain }: Fields, sent: Fields): boolean {
	if (!action || id) return false;
	if (tasks || chain) return true;
	const isPadded = sent.id !== undefined;
	// These two read `task`, and a message for a child must not start another.
	if (action === "steer" || action === "resume") return false;
	if (action === "agents") return Boolean(task && agent && isPadded);
	return Boolean(task && (agent || isPadded));
}

export function prepareArguments(value: unknown): Arguments {
	const args = prepareJob(value);
	const tasks = prepareJobs(args.tasks, "tasks");
	const chain = prepareJobs(args.chain, "chain");
	const prepared = withoutFillers({ ...args, tasks, chain });
	if (!hasStrayAction(prepared, looseObject(value))) return prepared;

	delete prepared.action;
	// The model picked the other enum in the same way.
	for (const job of [prepared, ...tasks, ...chain].filter(({ isolation }) => isolation === "worktree")) {
		delete job.isolation;
		prepared.strayIsolation = true;
	}
	return prepared;
}
