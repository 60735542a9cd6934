/** One session's list. It keeps the session file and the model in step with it, and tells watchers of each change. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Problem } from "../core/contracts.ts";
import { rewordError } from "../core/errors.ts";
import type { Host } from "../core/host.ts";
import { errorMessage, plural, safeLine } from "../core/text.ts";
import { Watchers } from "../core/watchers.ts";
import { checkDelegable, claim, release, releaseOrphans } from "./delegation.ts";
import { EMPTY, hasOpen, type List } from "./list.ts";
import { restateAfterCompaction, restateSoon } from "./reminder.ts";
import { progress, reportChange, reportList, type StaleCause, type TodoResult } from "./report.ts";
import { apply, tidy } from "./rules.ts";
import { ENTRY_TYPE, type TodoCall } from "./schema.ts";
import { encode, type Replayed, replay, wholeBranch } from "./storage.ts";

const jobKey = (id: number, child: string): string => `${id} ${safeLine(child)}`;

function storageProblems({ damaged, newer }: Replayed): Problem[] {
	const entries = (count: number): string => plural(count, "entry", "entries");
	const problems: Problem[] = [];
	if (damaged > 0) {
		const message = `Todos: skipped ${entries(damaged)} of this session that could not be read.`;
		problems.push({ message, cure: "The rest was restored; check it with /todos." });
	}
	if (newer > 0) {
		const message = `Todos: skipped ${entries(newer)} that a newer release wrote.`;
		problems.push({ message, cure: "Update pi-essentials to see the whole list." });
	}
	return problems;
}

type PlanHost = Pick<Host, "pi" | "report">;

function changeLine(before: List, after: List): string {
	return `Todo: ${reportChange(before.tasks, after.tasks).text.replaceAll("\n", " · ")}`;
}

export class Plan {
	list: List = EMPTY;
	/** What the session holds. It is behind `list` after a repair or a failed write, until the next write. */
	private stored: List = EMPTY;
	private closing = false;
	private cancelRestatement: (() => void) | undefined;
	private readonly watchers = new Watchers();
	/** Calls its listener after each change, and returns how to stop. */
	readonly watch = this.watchers.add;
	private readonly runningJobs = new Set<string>();
	private readonly host: PlanHost;

	constructor(host: PlanHost, ctx: ExtensionContext) {
		const { pi } = host;
		this.host = host;
		restateAfterCompaction(pi);
		this.restore(ctx);
		pi.on("session_tree", (_event, ctx) => this.restore(ctx));
		pi.on("session_compact", () => {
			// The compaction's own note tells of every change so far.
			if (hasOpen(this.list.tasks)) this.scheduleRestatement(undefined);
		});
		pi.on("session_shutdown", () => {
			this.closing = true;
		});
	}

	get progress(): string {
		return progress(this.list.tasks);
	}

	/** Applies and stores a call, or throws and leaves all as it was. `by` is absent for the model's own. */
	run(call: TodoCall, by?: StaleCause): TodoResult {
		const before = this.list.tasks;
		if (call.action === "list") return reportList(before, call.items);
		try {
			this.commit(apply(this.list, call), by);
		} catch (error) {
			throw rewordError(error, (text) => `${text} Nothing was changed.`);
		}
		return reportChange(before, this.list.tasks, call);
	}

	/** The user's undo. */
	revertTo({ tasks }: List): void {
		this.commit(this.withoutOrphans({ tasks, nextId: this.list.nextId }), "user");
	}

	checkDelegable(ids: number[]): void {
		checkDelegable(this.list, ids);
	}

	delegate(id: number, child: string): void {
		this.runningJobs.add(jobKey(id, child));
		this.commitAnyway(claim(this.list, id, child));
	}

	settle(id: number, child: string, failure?: string): string | undefined {
		this.runningJobs.delete(jobKey(id, child));
		const before = this.list;
		const task = before.tasks.get(id);
		const after = release(before, id, child, failure);
		if (after === before) return task && `Todo #${id} changed while ${child} ran, so it was left ${task.status}.`;
		// In a closing session, the returned line reaches no model.
		this.commitAnyway(after, this.closing ? "session" : undefined);
		return changeLine(before, after);
	}

	completeBlocked(id: number, blocker: string): { content: string; line: string } | undefined {
		const task = this.list.tasks.get(id);
		if (task?.blocker !== blocker) return undefined;
		return { content: task.content, line: this.runAnyway({ action: "complete", items: [{ id }] }) };
	}

	blockCompleted(id: number, content: string, blocker: string): string | undefined {
		const task = this.list.tasks.get(id);
		if (task?.status !== "completed" || task.content !== content) return undefined;
		return this.runAnyway({ action: "block", items: [{ id, blocker }] });
	}

	private runAnyway(call: TodoCall): string {
		const before = this.list;
		this.commitAnyway(apply(before, call));
		return changeLine(before, this.list);
	}

	private restore(ctx: ExtensionContext): void {
		const replayed = replay(wholeBranch(ctx.sessionManager));
		this.host.report("todos", storageProblems(replayed));
		this.scheduleRestatement(replayed.staleBy);
		this.stored = replayed.list;
		const tasks = new Map(replayed.list.tasks);
		tidy(tasks);
		const list = { ...replayed.list, tasks };
		const released = this.withoutOrphans(list);
		if (released === list) this.setList(list);
		else this.commitAnyway(released, "session");
	}

	private withoutOrphans(list: List): List {
		return releaseOrphans(list, (id, child) => this.runningJobs.has(jobKey(id, child)));
	}

	private commit(list: List, by?: StaleCause): void {
		const change = encode(this.stored.tasks, list.tasks, by);
		try {
			if (change) this.host.pi.appendEntry(ENTRY_TYPE, change);
		} catch (error) {
			throw new Error(`The session file cannot be written: ${errorMessage(error)}.`, { cause: error });
		}
		this.stored = list;
		this.host.report("todos write", []);
		if (change && by) this.scheduleRestatement(by);
		this.setList(list);
	}

	/** Takes `list` even if it cannot be stored, as a child's start or end has happened either way. */
	private commitAnyway(list: List, by?: StaleCause): void {
		try {
			this.commit(list, by);
		} catch (error) {
			const cure = "The todo list is stored with its next change.";
			this.host.report("todos write", [{ message: errorMessage(error), cure }]);
			this.setList(list);
		}
	}

	private scheduleRestatement(cause: StaleCause | undefined): void {
		this.cancelRestatement?.();
		this.cancelRestatement = cause && restateSoon(this.host.pi, () => this.list.tasks, cause);
	}

	private setList(list: List): void {
		this.list = list;
		this.watchers.notify();
	}
}
