/** One session's list: it keeps the session file, the panel and the model in step with it. */
import type { AgentToolResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Problem } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { limitOutput } from "../core/output.ts";
import { errorMessage, plural, safeLine } from "../core/text.ts";
import type { Panel } from "../ui/panel.ts";
import { checkDelegable, claim, release, releaseOrphans } from "./delegation.ts";
import { countByStatus, EMPTY, hasOpen, type List } from "./list.ts";
import { restateAfterCompaction, restateSoon } from "./reminder.ts";
import { type Cause, progress, type Report, reportChange, reportList } from "./report.ts";
import { apply, tidy } from "./rules.ts";
import { ENTRY_TYPE, type Request } from "./schema.ts";
import { encode, type Replayed, replay, wholeBranch } from "./storage.ts";
import type { Details } from "./view/card.ts";
import { panelView } from "./view/panel.ts";

const jobKey = (id: number, child: string): string => `${id} ${safeLine(child)}`;

function storageProblems({ damaged, newer }: Replayed): Problem[] {
	const entries = (count: number): string => plural(count, "entry", "entries");
	return [
		damaged > 0 && {
			message: `Todos: skipped ${entries(damaged)} of this session that could not be read.`,
			cure: "The rest was restored; check it with /todos.",
		},
		newer > 0 && {
			message: `Todos: skipped ${entries(newer)} that a newer release wrote.`,
			cure: "Update pi-essentials to see the whole list.",
		},
	].filter((problem) => problem !== false);
}

export class Plan {
	list: List = EMPTY;
	/** What the session holds. It is behind `list` after a repair or a failed write, until the next write. */
	private stored: List = EMPTY;
	private idle: boolean;
	private closing = false;
	private foldedAsFinished = false;
	private redrawScreen: (() => void) | undefined;
	private cancelRestatement: (() => void) | undefined;
	private readonly runningJobs = new Set<string>();
	private readonly host: Host;
	private readonly panel: Panel;

	constructor(host: Host, ctx: ExtensionContext, panel: Panel) {
		const { pi } = host;
		this.host = host;
		this.panel = panel;
		this.idle = ctx.isIdle();
		restateAfterCompaction(pi);
		this.restore(ctx);
		pi.on("session_tree", (_event, ctx) => this.restore(ctx));
		pi.on("session_compact", () => {
			// The compaction's own note tells of every change so far.
			if (hasOpen(this.list.tasks)) this.setUntold(undefined);
		});
		pi.on("agent_start", () => this.setIdle(false));
		pi.on("agent_settled", () => this.setIdle(true));
		pi.on("session_shutdown", () => {
			this.closing = true;
		});
	}

	get progress(): string {
		return progress(this.list.tasks);
	}

	/** Runs a call of the model. */
	async answer(request: Request): Promise<AgentToolResult<Details | undefined>> {
		const { text, ...data } = this.run(request);
		const { tasks } = this.list;
		const structuredContent = { ...data, completed: countByStatus(tasks.values()).completed, total: tasks.size };
		const limited = await limitOutput(text, "todos.txt");
		// One change and the progress read well as they are, and details cost session bytes.
		const isLong = request.action !== "list" && limited.text === text && text.split("\n", 3).length > 2;
		const details = isLong ? { notes: data.notes.length } : undefined;
		return { content: [{ type: "text", text: limited.text }], details, structuredContent };
	}

	/** Applies and stores a request, or throws and leaves all as it was. `by` is absent for the model's own. */
	run(request: Request, by?: Cause): Report {
		const before = this.list.tasks;
		if (request.action === "list") return reportList(before, request.items);
		try {
			this.commit(apply(this.list, request), by);
		} catch (error) {
			throw new Error(`${errorMessage(error)} Nothing was changed.`, { cause: error });
		}
		return reportChange(before, this.list.tasks, request);
	}

	/** The user's undo. */
	revertTo({ tasks }: List): void {
		this.commit(this.withoutOrphans({ tasks, nextId: this.list.nextId }), "user");
	}

	/** Lets a screen show the list in place of the panel. Returns how to give it back. */
	showOn(redraw: (() => void) | undefined): () => void {
		this.redrawScreen = redraw;
		this.show(this.list);
		return () => this.showOn(undefined);
	}

	checkDelegable(ids: number[]): void {
		checkDelegable(this.list, ids);
	}

	delegate(id: number, child: string): void {
		this.runningJobs.add(jobKey(id, child));
		this.accept(claim(this.list, id, child));
	}

	settle(id: number, child: string, failure?: string): string | undefined {
		this.runningJobs.delete(jobKey(id, child));
		const before = this.list;
		const task = before.tasks.get(id);
		const after = release(before, id, child, failure);
		if (after === before) return task && `Todo #${id} changed while ${child} ran, so it was left ${task.status}.`;
		// In a closing session, the returned line reaches no model.
		this.accept(after, this.closing ? "session" : undefined);
		return `Todo: ${reportChange(before.tasks, after.tasks).text.replaceAll("\n", " · ")}`;
	}

	private restore(ctx: ExtensionContext): void {
		const replayed = replay(wholeBranch(ctx.sessionManager));
		this.host.report("todos", storageProblems(replayed));
		this.setUntold(replayed.untold);
		this.stored = replayed.list;
		const tasks = new Map(replayed.list.tasks);
		tidy(tasks);
		const list = { ...replayed.list, tasks };
		const released = this.withoutOrphans(list);
		if (released === list) this.show(list);
		else this.accept(released, "session");
	}

	private withoutOrphans(list: List): List {
		return releaseOrphans(list, (id, child) => this.runningJobs.has(jobKey(id, child)));
	}

	private commit(list: List, by?: Cause): void {
		const change = encode(this.stored.tasks, list.tasks, by);
		try {
			if (change) this.host.pi.appendEntry(ENTRY_TYPE, change);
		} catch (error) {
			throw new Error(`The session file cannot be written: ${errorMessage(error)}.`, { cause: error });
		}
		this.stored = list;
		this.host.report("todos write", []);
		if (change && by) this.setUntold(by);
		this.show(list);
	}

	/** For a child's start or end, which is so whether or not it can be stored. */
	private accept(list: List, by?: Cause): void {
		try {
			this.commit(list, by);
		} catch (error) {
			const cure = "The todo list is stored with its next change.";
			this.host.report("todos write", [{ message: errorMessage(error), cure }]);
			this.show(list);
		}
	}

	private setIdle(idle: boolean): void {
		this.idle = idle;
		// A finished plan stays in view until the next prompt, and then makes room.
		if (!idle && !this.panel.folded && this.list.tasks.size > 0 && !hasOpen(this.list.tasks)) {
			this.panel.folded = true;
			this.foldedAsFinished = true;
		}
		this.show(this.list);
	}

	private setUntold(cause: Cause | undefined): void {
		this.cancelRestatement?.();
		this.cancelRestatement = cause && restateSoon(this.host.pi, () => this.list.tasks, cause);
	}

	private show(list: List): void {
		this.list = list;
		if (this.foldedAsFinished && hasOpen(list.tasks)) {
			this.panel.folded = false;
			this.foldedAsFinished = false;
		}
		this.panel.show(this.redrawScreen ? undefined : panelView(list.tasks, this.idle));
		this.redrawScreen?.();
	}
}
