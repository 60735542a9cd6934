/** A job's `check`: a command that must pass before its child is done. */
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { advisedError } from "../../core/errors.ts";
import { shorten, textOf } from "../../core/text.ts";
import { exitCodeOf } from "../../pi/exit-code.ts";
import type { Child } from "../children/child.ts";
import { commandLabel } from "../evidence/text.ts";
import { SHELLS } from "../tools/place.ts";
import { forward } from "./calls.ts";
import type { Services } from "./services.ts";

const MAX_RETRIES = 2;
export const MAX_REPORTED_CHARS = 3000;
export const MAX_PASSED_CHARS = 500;

/** The shell that runs the checks of jobs that `caller` starts, or that the main agent does. */
export function shellForChecks(caller: Child | undefined, { pi }: Services): string {
	const held = caller?.tools ?? pi.getActiveTools();
	const shell = SHELLS.find((name) => held.includes(name));
	if (!shell) throw advisedError('"check" needs a shell tool, and none is active.', "Leave it out.");
	return shell;
}

/** The last `chars` of a command's output, where a test run has its verdict. */
export function endOf(output: string, chars: number): string {
	return output.length > chars ? `…${output.slice(-chars).toWellFormed()}` : output;
}

/** Runs the check, if there is one. Returns the failure for the child to mend; with none, it passed or the child failed. */
export async function runCheck(
	child: Child,
	ctx: ExtensionToolContext,
	services: Services,
): Promise<string | undefined> {
	const { run, job } = child;
	if (!job.check) return undefined;
	const call = { name: shellForChecks(child.parent, services), args: { command: job.check } };
	const result = await forward(child, call, ctx, services);
	const exitCode = exitCodeOf(result);
	const output = textOf(result.content);
	const failures = (run.evidence.check?.failures ?? 0) + (exitCode === 0 ? 0 : 1);
	run.evidence.check = { command: commandLabel(job.check), exitCode, failures };
	if (exitCode === 0) {
		run.evidence.check.passedWith = endOf(output, MAX_PASSED_CHARS);
		return undefined;
	}
	if (exitCode === undefined) {
		// A gate refused it or it was cut short, and the child can mend neither.
		run.end("failed", `Its check could not run: ${shorten(output, 500)}`);
		return undefined;
	}
	run.evidence.check.output = endOf(output, MAX_REPORTED_CHARS);
	if (failures > MAX_RETRIES) run.end("failed", `Its check still failed after ${MAX_RETRIES} more tries.`);
	return `The check \`${job.check}\` failed. Fix the cause without weakening the check, then report again.\n\n${output}`;
}
