/** The panel above the editor. */
import { visibleWidth } from "@earendil-works/pi-tui";
import { fit, rule } from "../../ui/frame.ts";
import type { PanelFrame, PanelView } from "../../ui/panel.ts";
import { groupByStatus, isOpen, isOwnActive, type Task, type Tasks, waitsFor } from "../list.ts";
import { progressBar, taskLine } from "./task.ts";

const TITLE = "Todos";
/** What a rule takes besides its title, detail and right side. */
const RULE_COLUMNS = 8;
const ROOMY_COLUMNS = 60;

/** Every task, the most useful first: rows are cut from the end. */
function ranked(tasks: Tasks): Task[] {
	const { in_progress: active, blocked, pending, completed, abandoned } = groupByStatus(tasks.values());
	const next = pending.findIndex((task) => waitsFor(task, tasks).length === 0);
	const ready = next < 0 ? [] : pending.splice(next, 1);
	const delegated = active.filter(({ child }) => child);
	return active.filter(isOwnActive).concat(delegated, blocked, ready, pending, completed, abandoned);
}

function phaseProgress(tasks: Tasks, { phase }: Task): string {
	const peers = [...tasks.values()].filter((task) => task.phase === phase);
	return phase ? `${fit(phase, 24)} ${groupByStatus(peers).completed.length}/${peers.length}` : "";
}

function moreLine(hidden: Task[]): string {
	const groups = Object.entries(groupByStatus(hidden)).filter(
		([status, { length }]) => length > 0 && status !== "pending",
	);
	const kinds = groups.map(([status, { length }]) => `${length} ${status.replace("_", " ")}`).join(", ");
	return `+${hidden.length} more${kinds && ` (${kinds})`}`;
}

/** `unlisted` counts the tasks that have no row, when no row is left to say so. */
function titleLine(frame: PanelFrame, tasks: Tasks, first: Task, idle: boolean, unlisted: number): string {
	const { style, width, rows, key } = frame;
	const roomy = width >= ROOMY_COLUMNS;
	const narrowCells = rows > 1 && unlisted === 0 ? 5 : 0;
	const parts = [progressBar(style, tasks, roomy ? 10 : narrowCells)];
	if (key && roomy) parts.push(style.fg("dim", key));
	// A narrow single row needs its room for the task.
	if (unlisted > 0) parts.unshift(style.fg("dim", roomy || rows > 1 ? `+${unlisted} more` : `+${unlisted}`));
	const right = parts.join(style.fg("dim", " · "));
	if (!isOpen(first)) return rule(style, width, TITLE, right, style.fg("muted", "finished"));
	if (rows > 1) {
		const phase = phaseProgress(tasks, first);
		return rule(style, width, TITLE, right, phase && style.fg("muted", phase));
	}
	const room = width - TITLE.length - RULE_COLUMNS - visibleWidth(right);
	return rule(style, width, TITLE, right, taskLine(style, room, first, tasks, idle));
}

function render(frame: PanelFrame, tasks: Tasks, idle: boolean): string[] {
	const { style, width, rows } = frame;
	const all = ranked(tasks);
	const [first] = all;
	if (!first) return [];
	if (rows === 1) return [titleLine(frame, tasks, first, idle, isOpen(first) ? all.length - 1 : 0)];
	const room = rows - 1;
	// The count of hidden tasks is worth a row only beside two tasks, and never an active task's row.
	const hasMoreRow = all.length > room && room > 2 && all[room - 1]?.status !== "in_progress";
	const shown = all.slice(0, hasMoreRow ? room - 1 : room);
	const hidden = all.slice(shown.length);
	const body = shown.map((task) => taskLine(style, width - 2, task, tasks, idle));
	if (hasMoreRow) body.push(style.fg("dim", moreLine(hidden)));
	const title = titleLine(frame, tasks, first, idle, hasMoreRow ? 0 : hidden.length);
	return [title, ...body.map((line) => fit(`  ${line}`, width))];
}

/** Undefined for an empty list, which has no panel. */
export function panelView(tasks: Tasks, idle: boolean): PanelView | undefined {
	return tasks.size > 0 ? { rows: tasks.size + 1, render: (frame) => render(frame, tasks, idle) } : undefined;
}
