/** The rows of `/essentials`, most urgent first. */
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { displayValue, type Setting } from "../core/config/setting.ts";
import type { ConsentState } from "../core/consent.ts";
import type { Grant, Problem } from "../core/contracts.ts";
import { displayPath } from "../core/files.ts";
import { safeLine } from "../core/text.ts";
import { PLAIN, type Style } from "../ui/frame.ts";
import type { MenuRow } from "../ui/menu.ts";
import type { FeatureReport, FileReport, Overview } from "./report.ts";

/** Every row takes the cursor, so that the screen scrolls; those of files and grants have actions. */
export type OverviewItem = { file?: FileReport; grant?: Grant };
type Row = MenuRow<OverviewItem>;

const TEXT_WIDTH = 120;
const NAME_WIDTH = 10;
/** Settings line up in columns from this width on. */
const ROOMY_COLUMNS = 70;
const KEY_WIDTH = 24;
const VALUE_WIDTH = 12;
const STATES: Record<ConsentState, string> = {
	waiting: "waits for your approval",
	approved: "approved",
	trusted: "trusted through Pi (/trust)",
	refused: "skipped: Pi does not trust this project (/trust)",
};

/** `text` wrapped beside `lead`, which is `indent` columns wide. */
function hanging(lead: string, indent: number, text: string, width: number): string {
	return lead + wrapTextWithAnsi(text, Math.max(8, width - indent)).join(`\n${" ".repeat(indent)}`);
}

function problemRow({ message, cure }: Problem, style: Style, width: number): Row {
	const text = `${safeLine(message)}\n${style.fg("muted", safeLine(cure))}`;
	return { text: hanging(style.fg("warning", "! "), 2, text, width), item: {} };
}

function fileRow(file: FileReport, cwd: string, style: Style, width: number): Row {
	const applies = file.state === "approved" || file.state === "trusted";
	const text = `${safeLine(displayPath(file.path, cwd))} ${style.fg(applies ? "muted" : "warning", STATES[file.state])}`;
	const detail = file.effects.map((effect) => style.fg("muted", safeLine(effect)));
	const mark = applies ? style.fg("success", "✓ ") : style.fg("warning", "○ ");
	return { text: hanging(mark, 2, text, width), item: { file }, detail };
}

function featureRow({ name, on, offBy, facts }: FeatureReport, cwd: string, style: Style, width: number): Row {
	const off = offBy ? `off in ${safeLine(displayPath(offBy, cwd))}` : "off, as another extension has its place";
	const lines = facts.map(([label, value]) => `${style.fg("muted", `${label}:`)} ${safeLine(value)}`);
	const lead = (on ? style.fg("success", "✓ ") : style.fg("dim", "○ ")) + name.padEnd(NAME_WIDTH);
	const text = on ? lines.join("\n") || "on" : style.fg("dim", off);
	return { text: hanging(lead, NAME_WIDTH + 2, text, width), item: {} };
}

function settingRow(setting: Setting, cwd: string, style: Style, width: number): Row {
	const column = (text: string, columns: number): string => (width < ROOMY_COLUMNS ? text : text.padEnd(columns));
	const value = style.fg(setting.file ? "accent" : "muted", column(safeLine(displayValue(setting)), VALUE_WIDTH));
	const source = style.fg("dim", setting.file ? safeLine(displayPath(setting.file, cwd)) : "default");
	const detail = [style.fg("muted", setting.schema.description ?? "")];
	return { text: hanging("", 2, `${column(setting.key, KEY_WIDTH)} ${value}  ${source}`, width), item: {}, detail };
}

function grantRow(grant: Grant, style: Style, width: number): Row {
	return { text: hanging(style.fg("success", "✓ "), 2, safeLine(grant.label), width), item: { grant } };
}

export function overviewText(overview: Overview): string {
	return overviewRows(overview, PLAIN, TEXT_WIDTH)
		.map(({ text, item }) => (item ? text.replace(/^/gm, "  ") : text))
		.join("\n");
}

export function overviewRows(overview: Overview, style: Style, width: number): Row[] {
	const { cwd, problems, files, grants, features, settings } = overview;
	const chosenFirst = settings.toSorted((a, b) => Number(!a.file) - Number(!b.file));
	const sections: [string, Row[]][] = [
		["Project files", files.map((file) => fileRow(file, cwd, style, width))],
		["Problems", problems.map((problem) => problemRow(problem, style, width))],
		["Allowed in this project", grants.map((grant) => grantRow(grant, style, width))],
		["Features", features.map((feature) => featureRow(feature, cwd, style, width))],
		["Settings", chosenFirst.map((setting) => settingRow(setting, cwd, style, width))],
	];
	return sections.flatMap(([title, rows]) => (rows.length > 0 ? [{ text: style.bold(title) }, ...rows] : []));
}
