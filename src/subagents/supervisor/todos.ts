/** Keeps a job's todo in step with its child. */
import type { TodosFeature } from "../../core/contracts.ts";
import { errorMessage } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { Job } from "../jobs/jobs.ts";

/** Rejects unless every todo that the jobs name can be worked on. */
export async function checkTodos(jobs: Job[], todos: TodosFeature | undefined): Promise<void> {
	const ids = jobs.flatMap(({ todo }) => todo ?? []);
	if (ids.length === 0) return;
	if (!todos) throw new Error('You have no todo list. Leave out "todo".');
	await todos.checkDelegable(ids);
}

/** Completes or blocks the child's todo, and notes that for its parent. Never rejects. */
export async function settleTodo({ id, job, run }: Child, todos: TodosFeature | undefined): Promise<void> {
	if (job.todo === undefined) return;
	const failure = run.status === "done" ? undefined : run.reason || run.status;
	try {
		const line = await todos?.settle(job.todo, id, failure);
		if (line) run.notes.push(line);
	} catch (error) {
		run.notes.push(`Todo #${job.todo} was not updated: ${errorMessage(error)}`);
	}
}
