/** The rows of the `/todos` screen. */
import { visibleWidth } from "@earendil-works/pi-tui";
import type { Style } from "../../ui/frame.ts";
import type { MenuRow } from "../../ui/menu.ts";
import { groupByStatus, type Task, type Tasks } from "../list.ts";
import { describe, STATUS_HEADINGS } from "../report.ts";
import type { TaskStatus } from "../schema.ts";
import { taskLine } from "./task.ts";

/** Its text is drawn when it is read, as few rows of a long list are on screen. */
function taskRow(style: Style, width: number, task: Task, tasks: Tasks): MenuRow<Task> {
	return {
		item: task,
		get text() {
			return taskLine(style, width, task, tasks);
		},
		get detail() {
			const isCut = visibleWidth(taskLine(style, Number.MAX_SAFE_INTEGER, task, tasks)) > width;
			return isCut ? [style.fg("muted", describe(task, tasks))] : [];
		},
	};
}

export function menuRows(style: Style, width: number, tasks: Tasks): MenuRow<Task>[] {
	if (tasks.size === 0) return [{ text: style.fg("muted", "No todos.") }];
	return Object.entries(groupByStatus(tasks.values())).flatMap(([status, group]) => {
		const heading = { text: style.fg("muted", `${STATUS_HEADINGS[status as TaskStatus]} (${group.length})`) };
		return group.length > 0 ? [heading, ...group.map((task) => taskRow(style, width, task, tasks))] : [];
	});
}
