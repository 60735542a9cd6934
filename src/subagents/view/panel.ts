/** The fleet panel under the editor: a line for each child at work, or one line when none is. */
import { visibleWidth } from "@earendil-works/pi-tui";
import { formatDuration, safeLine } from "../../core/text.ts";
import { fit, rule, type Style, spread } from "../../ui/frame.ts";
import type { PanelFrame, PanelView } from "../../ui/panel.ts";
import type { Child } from "../children/child.ts";
import type { Fleet } from "../children/fleet.ts";
import type { Status } from "../children/run.ts";
import { formatSpend, mark } from "./card.ts";

const STATUSES: Status[] = ["running", "queued", "failed", "stopped", "cancelled", "interrupted", "done"];
const WIDE = 60;

/** `2 running · 1 done`. */
export function countByStatus(children: Child[]): string[] {
	return STATUSES.flatMap((status) => {
		const count = children.filter(({ run }) => run.status === status).length;
		return count > 0 ? `${count} ${status}` : [];
	});
}

/** Whole seconds while it runs, so that the line does not flicker. */
export function elapsed({ run }: Child): string[] {
	if (run.startedAt === undefined) return [];
	return [
		run.active && run.elapsedMs < 60_000 ? `${Math.floor(run.elapsedMs / 1000)}s` : formatDuration(run.elapsedMs),
	];
}

function childLine(child: Child, style: Style, width: number, idWidth: number): string {
	const { id, run, tokens, cost, job } = child;
	const facts = [...formatSpend(tokens, width < WIDE ? 0 : cost, ""), ...elapsed(child)].join(" · ");
	const doing = safeLine(run.calls.size > 0 ? child.activity : `${child.activity} · ${job.task.slice(0, width)}`);
	const name = id + " ".repeat(idWidth - visibleWidth(id));
	return spread(`  ${mark(run.status, style)} ${name} ${style.fg("muted", doing)}`, style.fg("dim", facts), width);
}

function render(fleet: Fleet, budget: string, { style, width, rows, key }: PanelFrame): string[] {
	const { children } = fleet;
	const active = fleet.active.toSorted((a, b) => STATUSES.indexOf(a.run.status) - STATUSES.indexOf(b.run.status));
	const sum = (field: "tokens" | "cost"): number => children.reduce((total, child) => total + child[field], 0);
	const counts = countByStatus(active.length > 0 ? active : children);
	const room = rows - 1;
	// With one row to spare, a child's activity says more than a count that the title already gives.
	const shown = active.slice(0, active.length > room && room > 1 ? room - 1 : room);
	const facts = [...counts, budget, ...formatSpend(sum("tokens"), sum("cost"), "")];
	const keys = key && (width < WIDE ? "↓" : `↓ open · ${key}`);
	const titleWidth = (): number => visibleWidth(`── Subagents ${facts.join(" · ")} ─${keys ? ` ${keys}` : ""}`);
	while (facts.length > 1 && titleWidth() > width) facts.pop();
	const idWidth = Math.max(0, ...shown.map(({ id }) => visibleWidth(id)));
	const lines = [
		rule(style, width, "Subagents", keys && style.fg("dim", keys), style.fg("muted", facts.join(" · "))),
		...shown.map((child) => childLine(child, style, width, idWidth)),
	];
	const hidden = active.length - shown.length;
	if (hidden > 0 && lines.length < rows) lines.push(fit(style.fg("dim", `  +${hidden} more`), width));
	return lines;
}

export function fleetPanel(fleet: Fleet, budget: string): PanelView {
	return { rows: fleet.active.length + 1, render: (frame) => render(fleet, budget, frame) };
}
