/** Keeps a job's todo in step with its child. */
import type { TodosFeature } from "../../core/contracts.ts";
import { advisedError } from "../../core/errors.ts";
import { errorMessage } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { Records } from "../children/records.ts";
import type { Job } from "../jobs/jobs.ts";

/** Rejects unless every todo that the jobs name can be worked on. */
export async function checkTodos(jobs: Job[], todos: TodosFeature | undefined): Promise<void> {
	const ids = jobs.flatMap(({ todo }) => todo ?? []);
	if (ids.length === 0) return;
	if (!todos) throw advisedError("There is no todo list.", 'Leave out "todo".');
	await todos.checkDelegable(ids);
}

const untilApplied = ({ id }: Child): string => `The patch of ${id} is not applied yet`;

/** Why the child's todo cannot be completed, if it cannot. */
function blockerOf(child: Child): string | undefined {
	const { run, work } = child;
	if (run.status !== "done") return run.reason || run.status;
	return work?.problem ?? (work?.patch ? untilApplied(child) : undefined);
}

/** Completes or blocks the child's todo, and notes that for its parent. Never rejects. */
export async function settleTodo(child: Child, todos: TodosFeature | undefined): Promise<void> {
	const { id, job, run } = child;
	if (job.todo === undefined || run.startedAt === undefined) return;
	try {
		const line = await todos?.settle(job.todo, id, blockerOf(child));
		if (line) run.notes.push(line);
	} catch (error) {
		run.notes.push(`Todo #${job.todo} was not updated: ${errorMessage(error)}`);
	}
}

interface TodoServices {
	todos(): TodosFeature | undefined;
	records: Records;
}

/** Completes the todos that waited only for these children's patches. Returns lines for the model. */
export async function completeApplied(children: Child[], { todos, records }: TodoServices): Promise<string[]> {
	const lines: string[] = [];
	for (const child of children) {
		const { todo } = child.job;
		const completed = todo === undefined ? undefined : await todos()?.completeBlocked(todo, untilApplied(child));
		if (!completed) continue;
		lines.push(completed.line);
		child.completedTodo = completed.content;
		records.save(child);
	}
	return lines;
}

/** After an undo, the todos that the apply completed wait for their patches again. Returns lines for the model. */
export async function reopenUndone(children: Child[], { todos }: TodoServices): Promise<string[]> {
	const lines: string[] = [];
	for (const child of children) {
		const { job, completedTodo } = child;
		if (job.todo === undefined || completedTodo === undefined) continue;
		const line = await todos()?.blockCompleted(job.todo, completedTodo, untilApplied(child));
		if (line) lines.push(line);
	}
	return lines;
}
