/** A task and the progress, as the panel and the menu draw them. */
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { fit, type Style } from "../../ui/frame.ts";
import { groupByStatus, idList, isOpen, isOwnActive, type Task, type Tasks, waitsFor } from "../list.ts";
import type { TaskStatus } from "../schema.ts";

const MARKS: Record<TaskStatus | "paused", [mark: string, color: ThemeColor]> = {
	in_progress: ["▶", "accent"],
	paused: ["▷", "muted"],
	blocked: ["!", "warning"],
	pending: ["○", "muted"],
	completed: ["✓", "success"],
	abandoned: ["✗", "dim"],
};

/** `▶ #3 Wire the panel · needs #2 · build`. When room is short the phase goes, then all but the first fact. */
export function taskLine(style: Style, width: number, task: Task, tasks: Tasks, idle = false): string {
	const paused = idle && isOwnActive(task);
	const [mark, markColor] = MARKS[paused ? "paused" : task.status];
	const needs = waitsFor(task, tasks);
	const fact = (color: ThemeColor, text?: string | false): string => (text ? style.fg(color, ` · ${text}`) : "");
	const head = `${style.fg(markColor, mark)} ${style.fg("dim", `#${task.id}`)} `;
	const facts = [
		fact("muted", paused && "paused"),
		fact("accent", task.child),
		fact(isOpen(task) ? "warning" : "dim", task.blocker),
		fact("muted", needs.length > 0 && `needs ${idList(needs, 3)}`),
	].filter(Boolean);
	const room = width - visibleWidth(head);
	// The text keeps half the room from later facts, and a third from the first.
	const textKeeps = (share: number): number => Math.min(Math.floor(room * share), visibleWidth(task.content));
	while (facts.length > 1 && visibleWidth(facts.join("")) > room - textKeeps(1 / 2)) facts.pop();
	const state = facts.join("");
	const text = fit(task.content, Math.max(textKeeps(1 / 3), room - visibleWidth(state)));
	const open = style.fg("text", task.status === "in_progress" && !paused ? style.bold(text) : text);
	const line = head + (isOpen(task) ? open : style.fg("dim", style.strikethrough(text))) + state;
	const withPhase = line + fact("dim", task.phase);
	return visibleWidth(withPhase) <= width ? withPhase : fit(line, width);
}

/** `▪▪▪▪▫▫▫▫▫▫ 2/5`, over every task. Abandoned tasks fill the bar dimly, and only a finished list fills it all. */
export function progressBar(style: Style, tasks: Tasks, cells: number): string {
	const { completed, abandoned } = groupByStatus(tasks.values());
	const share = (count: number): number => Math.floor((cells * count) / tasks.size);
	const done = share(completed.length);
	const closed = share(completed.length + abandoned.length);
	const rest = "▪".repeat(closed - done).padEnd(cells - done, "▫");
	const bar = style.fg("success", "▪".repeat(done)) + style.fg("dim", rest);
	return (cells > 0 ? `${bar} ` : "") + style.fg("muted", `${completed.length}/${tasks.size}`);
}
