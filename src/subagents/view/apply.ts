/** `/subagents apply`: lists the saved patches, or shows what one would change and applies it on the user's yes. */
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { displayPath } from "../../core/files.ts";
import { listSome, plural, safeLine, safeText, shorten } from "../../core/text.ts";
import type { Subcommand } from "../../ui/command.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { Style } from "../../ui/frame.ts";
import type { MenuRow } from "../../ui/menu.ts";
import type { Preview } from "../isolation/apply.ts";
import { type ListedPatch, listPatches } from "../isolation/patch-list.ts";
import { patchName } from "../isolation/patches.ts";
import { describeChanges } from "../results/patches.ts";
import type { Patches } from "../supervisor/patches.ts";
import { followLinks, inside } from "../tools/place.ts";

const MAX_SHOWN_BYTES = 256 * 1024;
const MAX_LISTED = 15;
const COLORS: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "dim", d: "accent" };
const STATES = { pending: "not applied", applied: "applied", replaced: "replaced by a later patch", gone: "gone" };

function diffLines(diff: Buffer): string[] {
	const lines = safeText(diff.toString("utf8", 0, MAX_SHOWN_BYTES))
		.replace(/^GIT binary patch\n(?:(?!diff --git ).*\n?)*/gm, "(binary)\n")
		.replace(/^index \w+\.\..*\n(--- .*\n\+\+\+ .*\n)?/gm, "")
		.trimEnd()
		.split("\n");
	return diff.length > MAX_SHOWN_BYTES ? [...lines, "The rest is too long to show."] : lines;
}

async function confirm(ctx: ExtensionContext, dialogs: Dialogs, title: string, preview: Preview): Promise<boolean> {
	// Without a UI there is nobody to ask but the one who typed the command.
	if (!ctx.hasUI) return true;
	const summary = safeLine(describeChanges(preview.changes));
	if (ctx.mode !== "tui") return dialogs.confirm(ctx, { title, body: summary });
	const lines = [summary, "", ...diffLines(await preview.diff())];
	let drawn: { width: number; rows: MenuRow<number>[] } | undefined;
	function rows(style: Style, width: number): MenuRow<number>[] {
		if (drawn?.width === width) return drawn.rows;
		const styled = lines.flatMap((line) =>
			wrapTextWithAnsi(line, width).map((part) => style.fg(COLORS[line.charAt(0)] ?? "toolDiffContext", part)),
		);
		drawn = { width, rows: styled.map((text, item) => ({ text, item })) };
		return drawn.rows;
	}
	const actions = () => [{ key: "y" as const, label: "apply", run: () => true }];
	return (await dialogs.menu(ctx, { title, rows, actions })) ?? false;
}

/** Returns what to tell the user. */
export function reviewAndApply(ctx: ExtensionContext, dialogs: Dialogs, patches: Patches, id: string): Promise<string> {
	return patches.applyForUser(id, ctx.cwd, (label, root) => {
		const elsewhere = inside(root, followLinks(ctx.cwd)) ? "" : ` to ${displayPath(root)}`;
		return (preview) => confirm(ctx, dialogs, safeLine(`Apply the work of ${label}${elsewhere}?`), preview);
	});
}

export function applyCommand(patches: Patches, dialogs: Dialogs): Subcommand {
	const idOf = ({ patch }: ListedPatch): string => patches.holders([patch]).at(-1)?.id ?? patchName(patch);

	function describe(listed: ListedPatch): string {
		const { state, savedAt, task, files } = listed;
		const when = savedAt.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
		const lines = [
			`${idOf(listed)} · ${STATES[state]} · ${when}`,
			shorten(task, 120),
			`${plural(files.length, "file")}: ${listSome(files, 5)}`,
		];
		return lines.filter(Boolean).map(safeLine).join("\n  ");
	}

	async function list(cwd: string): Promise<string> {
		const saved = await listPatches(cwd, MAX_LISTED);
		if (saved.length === 0) return "No patch is saved for this project.";
		return ["Choose one with /subagents apply <id>:", ...saved.map(describe)].join("\n");
	}

	return {
		about: "Review and merge an isolated child's work, or list the patches",
		run: (id, ctx) => (id ? reviewAndApply(ctx, dialogs, patches, id) : list(ctx.cwd)),
		async complete() {
			const pending = (await listPatches(process.cwd(), MAX_LISTED)).filter(({ state }) => state === "pending");
			const choices = pending.map((listed) => ({ value: idOf(listed), description: shorten(listed.task, 80) }));
			const own = pending.filter(({ patch }) => patches.holders([patch]).length > 0);
			return own.length > 1 ? [...choices, { value: "all", description: "Every finished child's work" }] : choices;
		},
	};
}
