/** A call, and a background result, in the transcript: a line for each child. */
import type { MessageRenderer } from "@earendil-works/pi-coding-agent";
import { Box } from "@earendil-works/pi-tui";
import { type Fields, isRecord, looseList } from "../../core/args.ts";
import { attempt } from "../../core/errors.ts";
import { plural, safeLine, safeText } from "../../core/text.ts";
import { type CardBody, drawBody, drawn, toolCard } from "../../ui/card.ts";
import { fit, type Style } from "../../ui/frame.ts";
import type { Conflict } from "../isolation/merge.ts";
import type { Details, Summary } from "../results/details.ts";
import { DEFAULT_AGENT, prepareArguments } from "../tool.ts";
import { aloneLines, briefLines, commandLine, fileLines, fullLines, indented } from "./summary.ts";

const LISTED_FILES = 6;

function describeCall(sent: Fields): string {
	// They may still be arriving, or be wrong, which the result then says.
	const args: Fields = attempt(() => prepareArguments(sent)) ?? sent;
	const { task, description, tasks, chain, action, id, background, isolation } = args;
	const words = (...parts: unknown[]): string => parts.filter((part) => typeof part === "string").join(" ");
	if (action && action !== "run") return words(action, id, task);
	const agent = args.agent || DEFAULT_AGENT;
	const parallel = looseList(tasks) ?? [];
	const jobs = parallel.length > 0 ? parallel : (looseList(chain) ?? []);
	const agents = jobs.map((job) => words((isRecord(job) && job.agent) || agent));
	const how = [background === true && "background", isolation === "worktree" && "isolated"].filter(Boolean).join(", ");
	const tag = how ? `(${how})` : undefined;
	if (jobs.length === 0) return task ? words(agent, tag, description || task) : "";
	return words(jobs === parallel ? `${plural(jobs.length, "task")} in parallel` : agents.join(" → "), tag);
}

function childrenBody(children: Summary[], style: Style, drawAlone = aloneLines): CardBody {
	const draw = children.length === 1 ? drawAlone : briefLines;
	const anyEnded = children.some(({ status }) => status !== "running" && status !== "queued");
	const whole = (width: number): string[] =>
		children.flatMap((child) => ["", ...fullLines(child, style, width)]).slice(1);
	return {
		lines: (width) => children.flatMap((child) => draw(child, style, width)),
		expanded: anyEnded ? whole : undefined,
	};
}

function conflictsBody(notice: string, conflicts: Conflict[], style: Style): CardBody {
	const said = style.fg("error", notice);
	const name = ({ path, reason }: Conflict): string => style.fg("muted", safeLine(`${path}: ${reason}`));
	const excerpts = conflicts.flatMap((conflict) => [name(conflict), ...safeText(conflict.excerpt ?? "").split("\n")]);
	const rest = conflicts.length > LISTED_FILES ? [style.fg("dim", "…")] : [];
	return {
		lines: [said, ...indented([...conflicts.slice(0, LISTED_FILES).map(name), ...rest])],
		expanded: () => [said, ...indented(excerpts)],
	};
}

function appliedBody(notice: string, { applied = [], appliedCount = 0, check }: Details, style: Style): CardBody {
	const draw = (width: number, isExpanded: boolean): string[] => [
		style.fg("toolOutput", notice),
		...indented([
			...fileLines(applied, appliedCount, isExpanded ? Infinity : LISTED_FILES, style, width - 2),
			...(check ? [commandLine(check, style, "check:")] : []),
			...(check && isExpanded ? safeText(check.output.trim()).split("\n") : []),
		]),
	];
	const hasMore = appliedCount > LISTED_FILES || check?.output.trim();
	return {
		lines: (width) => draw(width, false),
		wrap: true,
		expanded: hasMore ? (width) => draw(width, true) : undefined,
	};
}

function body(details: Details, style: Style): CardBody | undefined {
	const { children, notice, conflicts } = details;
	if (notice && conflicts) return conflictsBody(safeLine(notice), conflicts, style);
	if (notice && details.applied) return appliedBody(safeLine(notice), details, style);
	if (notice) return { afterCall: style.fg("muted", `→ ${safeLine(notice)}`), lines: [] };
	if (children.length === 0) return undefined;
	// The call's line has the label of a lone child.
	const alone: typeof aloneLines = (child, ...frame) => aloneLines({ ...child, label: undefined }, ...frame);
	return childrenBody(children, style, alone);
}

export const card = toolCard<Details>({
	title: "subagent",
	call: describeCall,
	prepare: prepareArguments,
	result: body,
});

export const renderResultMessage: MessageRenderer<Details> = ({ details }, options, theme) => {
	if (!details) return undefined;
	const own = childrenBody(details.children, theme);
	const title = `${theme.fg("toolTitle", theme.bold("subagent"))} ${theme.fg("accent", "background result")}`;
	const hint = options.expanded ? undefined : theme.fg("dim", `(${options.keyText("app.tools.expand")} to expand)`);
	const box = new Box(options.outputPad, 1, (line) => theme.bg("customMessageBg", line));
	box.addChild(drawn((width) => [fit(title, width), ...drawBody(own, theme, width, hint)]));
	return box;
};
