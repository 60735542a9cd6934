/** The fleet panel under the editor: a line for each child at work and each patch that waits. With neither, no panel. */
import { visibleWidth } from "@earendil-works/pi-tui";
import { attempt } from "../../core/errors.ts";
import { formatDuration, plural, safeLine } from "../../core/text.ts";
import { fit, padded, rule, type Style, spread } from "../../ui/frame.ts";
import type { PanelFrame, PanelView } from "../../ui/panel.ts";
import type { Child } from "../children/child.ts";
import type { Fleet } from "../children/fleet.ts";
import type { RunStatus } from "../children/run.ts";
import { patchState } from "../isolation/patches.ts";
import { labelOf } from "../jobs/labels.ts";
import { formatSpend, lineCounts, mark, WIDE } from "./summary.ts";

/** The rest of a line is for the id, the current step and the figures. */
const LABEL_SHARE = 0.4;
const STATUSES: RunStatus[] = ["running", "queued", "failed", "stopped", "cancelled", "interrupted", "done"];

/** `2 running · 1 done`. */
export function statusCounts(children: Child[]): string[] {
	return STATUSES.flatMap((status) => {
		const count = children.filter(({ run }) => run.status === status).length;
		return count > 0 ? `${count} ${status}` : [];
	});
}

/** Whole seconds while it runs, so that the line does not flicker. */
export function elapsed({ run }: Child): string[] {
	if (run.startedAt === undefined) return [];
	const isTicking = run.active && run.elapsedMs < 60_000;
	return [isTicking ? `${Math.floor(run.elapsedMs / 1000)}s` : formatDuration(run.elapsedMs)];
}

/** Whether its work is yet to be applied. */
export function hasWaitingPatch({ run, work }: Child): boolean {
	const patch = run.lane ? undefined : work?.patch;
	return patch !== undefined && attempt(() => patchState(patch)) === "pending";
}

/** The steps of a chain share a patch, which the last one stands for. */
function waitingPatches({ children }: Fleet): Child[] {
	return [...new Map(children.filter(hasWaitingPatch).map((child) => [child.work?.patch, child])).values()];
}

function progress(child: Child, style: Style, width: number): string {
	const facts = width < WIDE ? [] : formatSpend(child.tokens, child.cost, "");
	return style.fg("dim", [...facts, ...elapsed(child)].join(" · "));
}

function patchSize({ work }: Child, style: Style): string {
	const changes = work?.changes ?? [];
	const sum = (field: "added" | "removed"): number => changes.reduce((total, file) => total + (file[field] ?? 0), 0);
	const counts = lineCounts({ added: sum("added"), removed: sum("removed") }, style);
	return `${style.fg("dim", plural(changes.length, "file"))} ${counts}`.trimEnd();
}

function childLine(child: Child, style: Style, width: number, idWidth: number): string {
	const { id, run, job } = child;
	const name = `  ${mark(run.status, style)} ${padded(id, idWidth)}`;
	if (!run.active) return spread(`${name} ${labelOf(job)}`, patchSize(child, style), width);
	const label = fit(labelOf(job), Math.floor(width * LABEL_SHARE));
	const doing = style.fg("muted", ` · ${safeLine(child.activity)}`);
	return spread(`${name} ${label}${doing}`, progress(child, style, width), width);
}

interface Overview {
	/** A line each, the most useful first. */
	listed: Child[];
	/** For the title, the most useful first. */
	facts: string[];
}

function render({ listed, facts: allFacts }: Overview, { style, width, rows, key }: PanelFrame): string[] {
	const room = rows - 1;
	// The count of hidden children is worth a row only beside two of them. Else the title has it.
	const hasMoreRow = listed.length > room && room > 2;
	const shown = listed.slice(0, hasMoreRow ? room - 1 : room);
	const hidden = listed.length - shown.length;
	const more = hidden > 0 && `+${hidden} more`;
	const keys = key && (width < WIDE ? "↓" : `↓ open · ${key}`);
	const right = [!hasMoreRow && more, keys].filter(Boolean).join(" · ");
	const facts = [...allFacts];
	const titleWidth = (): number => visibleWidth(`── Subagents ${facts.join(" · ")} ─${right && ` ${right}`}`);
	while (facts.length > 1 && titleWidth() > width) facts.pop();
	const idWidth = Math.max(0, ...shown.map(({ id }) => visibleWidth(id)));
	return [
		rule(style, width, "Subagents", right && style.fg("dim", right), style.fg("muted", facts.join(" · "))),
		...shown.map((child) => childLine(child, style, width, idWidth)),
		...(hasMoreRow ? [fit(style.fg("dim", `  ${more}`), width)] : []),
	];
}

export function fleetPanel(fleet: Fleet, budget: string): PanelView | undefined {
	const active = fleet.active.toSorted((a, b) => STATUSES.indexOf(a.run.status) - STATUSES.indexOf(b.run.status));
	const waiting = waitingPatches(fleet);
	const listed = [...active, ...waiting];
	if (listed.length === 0) return undefined;
	const sum = (field: "tokens" | "cost"): number => fleet.children.reduce((total, child) => total + child[field], 0);
	const facts = statusCounts(active);
	if (waiting.length > 0) facts.push(`${plural(waiting.length, "patch", "patches")} to apply`);
	if (active.length > 0) facts.push(budget, ...formatSpend(sum("tokens"), sum("cost"), ""));
	return {
		rows: listed.length + 1,
		dismissible: active.length === 0,
		render: (frame) => render({ listed, facts }, frame),
	};
}
