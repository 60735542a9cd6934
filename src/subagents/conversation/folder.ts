/** Lets the parent's gates judge a job's `cwd`. */
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { abortable } from "../../core/abortable.ts";
import { powerShellQuote, shellQuote } from "../../core/quoting.ts";
import { shorten, textOf } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import { SHELLS } from "../tools/place.ts";
import type { Services } from "./services.ts";

/**
 * Rejects unless the parent's shell may name the job's folder. Gates see a child's commands but not where they run, so
 * a `cwd` would otherwise lead into a folder that they close to the parent.
 */
export async function checkFolderAccess(child: Child, ctx: ExtensionToolContext, { pi }: Services): Promise<void> {
	const { cwd, check } = child.job;
	const usable = check ? pi.getActiveTools() : child.tools;
	const shell = SHELLS.find((name) => usable.includes(name));
	if (!cwd || !shell) return;
	const command = shell === "bash" ? `ls -d ${shellQuote(cwd)}` : `Get-Item -LiteralPath ${powerShellQuote(cwd)}`;
	const { signal } = child.run;
	const { result, isError } = await abortable(ctx.executeTool(shell, { command }, { signal }), signal);
	if (isError) throw new Error(`Its folder was refused: ${shorten(textOf(result.content), 500)}`);
}
