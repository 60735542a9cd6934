/** `/subagents apply`: shows a saved patch, and applies it on the user's yes. */
import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { basename } from "node:path";
import { text as readText } from "node:stream/consumers";
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { statePath } from "../../core/files.ts";
import { tell } from "../../core/host.ts";
import { errorMessage, safeText } from "../../core/text.ts";
import type { Subcommand } from "../../ui/command.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { Style } from "../../ui/frame.ts";
import type { MenuRow } from "../../ui/menu.ts";
import type { Fleet } from "../children/fleet.ts";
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

async function confirm(
	ctx: ExtensionContext,
	dialogs: Dialogs,
	title: string,
	summary: string,
	patch: string,
): Promise<boolean> {
	// Without a UI there is nobody to ask but the one who typed the command.
	if (!ctx.hasUI) return true;
	if (ctx.mode !== "tui") return dialogs.confirm(ctx, { title, body: `${summary}\n\n${patch}` });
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
		(await dialogs.menu(ctx, { title, rows, actions: () => [{ key: "y", label: "apply", run: () => true }] })) ?? false
	);
}

export async function reviewAndApply(
	ctx: ExtensionContext,
	dialogs: Dialogs,
	name: string,
	patch: string,
): Promise<void> {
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
	if (!(await confirm(ctx, dialogs, `Apply the patch of ${name}?`, summary, patch))) return;
	await applyPatch(git, patch);
	tell(ctx, `Applied the patch of ${name}. Nothing is staged.\n${summary}`);
}

const patchPath = (name: string): string => statePath("patches", `${name}.patch`);

/** The patches of every session, newest first. */
function savedPatches(): { name: string; savedAt: Date }[] {
	return (existsSync(statePath("patches")) ? readdirSync(statePath("patches")) : [])
		.filter((file) => file.endsWith(".patch"))
		.map((file) => ({ name: basename(file, ".patch"), savedAt: statSync(statePath("patches", file)).mtime }))
		.sort((a, b) => b.savedAt.getTime() - a.savedAt.getTime());
}

function listPatches(): string {
	const lines = savedPatches()
		.slice(0, 10)
		.map(({ name, savedAt }) => `${name}  ${savedAt.toLocaleString()}`);
	return lines.length > 0 ? ["Choose one with /subagents apply <id>:", ...lines].join("\n") : "No patch is saved.";
}

export function applyCommand(fleet: Fleet, dialogs: Dialogs): Subcommand {
	return {
		about: "Review and apply a worktree's patch",
		run(id, ctx) {
			const saved = savedPatches().find(({ name }) => name === id || `${name}.patch` === id);
			if (saved) return reviewAndApply(ctx, dialogs, saved.name, patchPath(saved.name));
			if (!id) return listPatches();
			if (fleet.children.length === 0) throw new Error(`There is no patch "${id}". ${listPatches()}`);
			const { run, work, id: name } = fleet.find(id);
			if (run.lane) throw new Error(`${name} has no patch until its job ends.`);
			if (!work?.patch)
				throw new Error(`${name} left no patch. ${work?.problem ?? "It changed no file in a worktree."}`);
			return reviewAndApply(ctx, dialogs, name, work.patch);
		},
		complete() {
			const children = fleet.children.filter(({ work }) => work?.patch);
			const others = savedPatches().filter(({ name }) => !children.some(({ work }) => work?.patch === patchPath(name)));
			return [
				...children.map(({ id, job }) => ({ value: id, description: job.task.slice(0, 80) })),
				...others.map(({ name, savedAt }) => ({ value: name, description: savedAt.toLocaleString() })),
			];
		},
	};
}
