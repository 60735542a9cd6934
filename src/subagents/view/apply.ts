/** `/subagents apply`: shows a saved patch, and applies it on the user's yes. */
import { createReadStream } from "node:fs";
import { text as readText } from "node:stream/consumers";
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { tell } from "../../core/host.ts";
import { errorMessage, safeText } from "../../core/text.ts";
import type { Style } from "../../ui/frame.ts";
import { type MenuRow, showMenu } from "../../ui/menu.ts";
import { applyPatch, gitAt, gitDirOf, isApplied, repositoryRoot } from "../worktrees/git.ts";

const MAX_SHOWN_BYTES = 256 * 1024;
const COLORS: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "dim", d: "accent" };

async function readDiff(patch: string): Promise<string[]> {
	const stream = createReadStream(patch, { end: MAX_SHOWN_BYTES });
	const lines = safeText(await readText(stream))
		.replace(/^GIT binary patch\n(?:(?!diff --git ).*\n?)*/gm, "(binary)\n")
		.replace(/^index \w+\.\..*\n(--- .*\n\+\+\+ .*\n)?/gm, "")
		.split("\n");
	return stream.bytesRead > MAX_SHOWN_BYTES ? [...lines, `The rest is in ${patch}`] : lines;
}

async function confirm(ctx: ExtensionContext, title: string, summary: string, patch: string): Promise<boolean> {
	// Without a UI there is nobody to ask but the one who typed the command.
	if (!ctx.hasUI) return true;
	if (ctx.mode !== "tui") return ctx.ui.confirm(title, `${summary}\n\n${patch}`);
	const lines = [...summary.split("\n"), "", ...(await readDiff(patch))];
	let drawn: { width: number; rows: MenuRow<number>[] } | undefined;
	function rows(style: Style, width: number): MenuRow<number>[] {
		if (drawn?.width === width) return drawn.rows;
		const styled = lines.flatMap((line) =>
			wrapTextWithAnsi(line, width).map((part) => style.fg(COLORS[line.charAt(0)] ?? "toolDiffContext", part)),
		);
		drawn = { width, rows: styled.map((text, item) => ({ text, item })) };
		return drawn.rows;
	}
	return (
		(await showMenu(ctx, { title, rows, actions: () => [{ key: "y", label: "apply", run: () => true }] })) ?? false
	);
}

export async function reviewAndApply(ctx: ExtensionContext, name: string, patch: string): Promise<void> {
	// From a sub-folder, git would silently skip the files outside it.
	const root = await repositoryRoot(ctx.cwd);
	const git = gitAt(root, await gitDirOf(root));
	try {
		await applyPatch(git, patch, "--check");
	} catch (error) {
		if (await isApplied(git, patch)) return tell(ctx, `The patch of ${name} is already applied.`);
		const cure = `Nothing was changed. To merge it, commit your changes and run git apply --3way on ${patch}`;
		throw new Error(`The patch of ${name} does not fit your files. ${errorMessage(error)}\n${cure}`);
	}
	const summary = safeText(await applyPatch(git, patch, "--stat", "--summary"));
	if (!(await confirm(ctx, `Apply the patch of ${name}?`, summary, patch))) return;
	await applyPatch(git, patch);
	tell(ctx, `Applied the patch of ${name}. Nothing is staged.\n${summary}`);
}
