/** A call, and a background result, in the transcript: a line for each child. */
import type { MessageRenderer, ThemeColor } from "@earendil-works/pi-coding-agent";
import { Box } from "@earendil-works/pi-tui";
import { type Fields, isRecord, looseList } from "../../core/args.ts";
import { formatCount, formatDuration, plural, safeLine, textOf } from "../../core/text.ts";
import { type CardBody, drawBody, drawn, toolCard } from "../../ui/card.ts";
import type { Style } from "../../ui/frame.ts";
import type { Details, Summary } from "../results/details.ts";

const MARKS: Record<Summary["status"], [ThemeColor, string]> = {
	queued: ["dim", "○"],
	running: ["accent", "▶"],
	done: ["success", "✓"],
	failed: ["error", "✗"],
	stopped: ["warning", "■"],
	cancelled: ["warning", "■"],
	interrupted: ["warning", "■"],
	skipped: ["dim", "–"],
};

export const mark = (status: Summary["status"], style: Style): string => style.fg(...MARKS[status]);

/** `12.3k tokens · $0.04`, or nothing before the first reply. */
export function formatSpend(tokens: number, cost: number, unit = " tokens"): string[] {
	return [tokens > 0 && `${formatCount(tokens)}${unit}`, cost > 0 && `$${cost.toFixed(cost < 1 ? 3 : 2)}`].filter(
		(part) => part !== false,
	);
}

function describeCall({ agent, task, tasks, chain, action, id, background, isolation }: Fields): string {
	const words = (...parts: unknown[]): string => parts.filter((part) => typeof part === "string").join(" ");
	if (action && action !== "run") return words(action, id, task);
	const jobs = looseList(tasks || chain) ?? [];
	const agents = jobs.map((job) => words((isRecord(job) && job.agent) || agent));
	const how = [background === true && "background", isolation === "worktree" && "worktree"].filter(Boolean).join(", ");
	const tag = how ? `(${how})` : undefined;
	if (jobs.length === 0) return words(agent, tag, task);
	return words(tasks ? `${plural(jobs.length, "task")} in parallel` : agents.join(" → "), tag);
}

function body({ children, notice }: Details, style: Style, text: string): CardBody | undefined {
	if (notice) return { lines: [style.fg("toolOutput", safeLine(notice))], wrap: true };
	if (children.length === 0) return undefined;
	const lines = children.flatMap(({ id, status, note, tokens, cost, ms, patch }) => {
		const ended = status !== "running" && ms > 0;
		const facts = ended ? `${[formatDuration(ms), ...formatSpend(tokens, cost)].join(" · ")} ` : "";
		const name = `${mark(status, style)} ${safeLine(id)} ${style.fg("dim", facts)}`;
		const said = style.fg(status === "failed" ? "error" : "toolOutput", safeLine(note));
		const rows = children.length === 1 && ended ? [name.trimEnd(), `  ${said}`] : [name + said];
		if (patch) rows.push(style.fg("muted", `  patch of ${patch} · /subagents apply ${safeLine(id)}`));
		return rows;
	});
	return { lines, more: children.some(({ status }) => status !== "running" && status !== "queued") ? text : undefined };
}

export const card = toolCard<Details>({ title: "subagent", call: describeCall, result: body });

export const renderResultMessage: MessageRenderer<Details> = ({ content, details }, options, theme) => {
	const own = details && body(details, theme, textOf(content));
	if (!own) return undefined;
	const title = `${theme.fg("toolTitle", theme.bold("subagent"))} ${theme.fg("accent", "background result")}`;
	const hint = options.expanded ? undefined : theme.fg("dim", `(${options.keyText("app.tools.expand")} to expand)`);
	const box = new Box(options.outputPad, 1, (line) => theme.bg("customMessageBg", line));
	box.addChild(drawn((width) => drawBody({ ...own, lines: [title, ...own.lines] }, theme, width, hint)));
	return box;
};
