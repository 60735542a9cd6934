/** Words for a child's patch, and for what became of it. */
import { listSome, plural, safeLine } from "../../core/text.ts";
import { MARK } from "../evidence/text.ts";
import type { ApplyOutcome } from "../isolation/apply.ts";
import type { Conflict } from "../isolation/merge.ts";
import { type FileChange, patchState } from "../isolation/patches.ts";
import type { SavedWork } from "../isolation/save.ts";
import type { Details } from "./details.ts";

export const MAX_LISTED_FILES = 40;
const MAX_SHOWN_CONFLICTS = 15;

/** `src/a.ts +3 -1`. */
function describeChange({ path, added, removed }: FileChange): string {
	const counts = added === undefined ? ["(binary)"] : [added && `+${added}`, removed && `-${removed}`];
	return [safeLine(path.toWellFormed()), ...counts.filter(Boolean)].join(" ");
}

export function describeChanges(changes: FileChange[]): string {
	return `${plural(changes.length, "file")}: ${listSome(changes.map(describeChange), MAX_LISTED_FILES)}`;
}

function describeConflict({ path, reason, excerpt }: Conflict): string {
	return [`${path}: ${reason}`, ...(excerpt ? [excerpt] : [])].join("\n");
}

export function describeConflicts(conflicts: Conflict[]): string {
	const brief = conflicts.slice(MAX_SHOWN_CONFLICTS).map(({ path }) => path);
	const more = brief.length > 0 ? [`Also in conflict: ${listSome(brief, 200)}`] : [];
	return [...conflicts.slice(0, MAX_SHOWN_CONFLICTS).map(describeConflict), ...more].join("\n").toWellFormed();
}

/** The card of an apply. `label` names the children. */
export function applyDetails(label: string, { changes, conflicts }: ApplyOutcome): Details {
	if (conflicts.length > 0) {
		const notice = `Not applied: ${plural(conflicts.length, "file")} in conflict.`;
		return { children: [], notice, conflicts: conflicts.slice(0, MAX_SHOWN_CONFLICTS) };
	}
	const notice = changes.length > 0 ? `Applied the work of ${label} · /subagents undo` : "Nothing to apply.";
	return { children: [], notice, applied: changes.slice(0, MAX_LISTED_FILES), appliedCount: changes.length };
}

export function describeState(patch: string): string {
	const state = patchState(patch);
	return state === "pending" ? "not applied" : state;
}

/** The lines that end an isolated child's result. */
export function describeWork(id: string, { changes, patch, ignored, discarded = [], problem }: SavedWork): string[] {
	const lines: string[] = [];
	if (patch) {
		lines.push(`${MARK} Changed in its copy, ${describeChanges(changes)}`);
		lines.push(`Patch, ${describeState(patch)}: ${patch}`);
		if (discarded.length > 0) {
			const names = listSome(discarded.map(safeLine), MAX_LISTED_FILES);
			lines.push(`It discards the user's uncommitted work in ${names}. Apply it only if the task asked for that.`);
		}
		if (patchState(patch) === "pending") {
			lines.push(`To merge it into the project: subagent({action: "apply", id: "${id}"})`);
		}
	}
	if (ignored.length > 0) {
		lines.push(`Left out, as git ignores them: ${listSome(ignored.map(safeLine), MAX_LISTED_FILES)}`);
	}
	if (problem) lines.push(problem);
	return lines.length > 0 ? lines : ["It changed no file in its copy."];
}
