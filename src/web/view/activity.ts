/** The activity log as a panel, as the `/web` screen and as plain text. */
import { formatDuration } from "../../core/text.ts";
import { fit, PLAIN, rule, type Style, spread } from "../../ui/frame.ts";
import type { Menu } from "../../ui/menu.ts";
import type { PanelView } from "../../ui/panel.ts";
import type { ActivityEntry } from "../activity.ts";

const TITLE = "Web activity";
const PANEL_ENTRIES = 4;
const NARROW_COLUMNS = 60;
const MIN_COLUMNS = 20;
const MARKS = { running: ["accent", "…"], done: ["success", "✓"], failed: ["error", "✗"] } as const;

function mark({ state }: ActivityEntry, style: Style): string {
	const [color, sign] = MARKS[state];
	return style.fg(color, sign);
}

function subject({ child, target }: ActivityEntry, style: Style): string {
	return child ? `${style.fg("accent", child)} ${target}` : target;
}

/** A failure's summary opens with its cause in a few words, such as `HTTP 404`. */
function briefOutcome({ state, outcome }: ActivityEntry): string {
	return state === "failed" ? (outcome.split(/[:.](?: |$)/)[0] ?? "") : outcome;
}

function row(entry: ActivityEntry, style: Style, width: number): string {
	const narrow = width < NARROW_COLUMNS;
	const kind = narrow ? "" : `${style.fg("muted", entry.kind.toUpperCase().padEnd(6))} `;
	const words = narrow ? briefOutcome(entry).replace(/ · .*/, "") : briefOutcome(entry);
	const outcomeWidth = Math.max(12, Math.floor(width / 3));
	const outcome = style.fg(entry.state === "failed" ? "error" : "muted", fit(words, outcomeWidth));
	const time = narrow || entry.state === "running" ? "" : style.fg("dim", formatDuration(entry.ms).padStart(7));
	return spread(kind + subject(entry, style), ` ${outcome}${time} ${mark(entry, style)}`, width);
}

function tally(entries: ActivityEntry[], style: Style): string {
	const count = (state: ActivityEntry["state"]): number => entries.filter((entry) => entry.state === state).length;
	if (count("running") > 0) return style.fg("accent", `${count("running")} running`);
	const failed = count("failed") > 0 ? style.fg("error", ` · ${count("failed")} failed`) : "";
	return style.fg("muted", `${entries.length} recent`) + failed;
}

export function activityPanel(entries: ActivityEntry[]): PanelView {
	const running = entries.filter(({ state }) => state === "running");
	const shown = [...running, ...entries.filter(({ state }) => state !== "running")].slice(0, PANEL_ENTRIES);
	return {
		rows: 1 + shown.length,
		render({ style, width, rows, key }) {
			const [latest] = shown;
			const hint = key && width >= NARROW_COLUMNS ? style.fg("dim", ` · ${key}`) : "";
			const right = tally(entries, style) + hint;
			if (!latest) return [];
			if (rows > 1 && width >= MIN_COLUMNS) {
				const lines = shown.slice(0, rows - 1).map((entry) => `  ${row(entry, style, width - 2)}`);
				return [rule(style, width, TITLE, right), ...lines];
			}
			const summary = `${mark(latest, style)} ${subject(latest, style)}`;
			return [rule(style, width, "Web", width >= NARROW_COLUMNS ? right : "", summary)];
		},
	};
}

export function activityMenu(log: { entries: ActivityEntry[] }): Menu<ActivityEntry, "clear"> {
	return {
		title: TITLE,
		summary: (style) => tally(log.entries, style),
		rows: (style, width) =>
			log.entries.map((item) => ({
				item,
				text: row(item, style, width),
				detail: [item.target, item.outcome].filter(Boolean).map((line) => style.fg("dim", line)),
			})),
		actions: () => [{ key: "c", label: "clear", run: () => "clear" }],
	};
}

export function activityText(entries: ActivityEntry[]): string {
	const lines = entries.map((entry) => {
		const result = entry.state === "running" ? "running" : `${formatDuration(entry.ms)} · ${entry.outcome}`;
		return `${mark(entry, PLAIN)} ${entry.kind.toUpperCase()} ${subject(entry, PLAIN)} · ${result}`;
	});
	return [`${TITLE}: ${tally(entries, PLAIN)}`, ...lines].join("\n");
}
