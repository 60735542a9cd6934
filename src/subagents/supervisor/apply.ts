/** The model's `apply`, and the `check` that may follow it in the project. */
import { textOf } from "../../core/text.ts";
import { exitCodeOf } from "../../pi/exit-code.ts";
import { endOf, MAX_PASSED_CHARS, MAX_REPORTED_CHARS, shellForChecks } from "../conversation/check.ts";
import type { Services } from "../conversation/services.ts";
import { commandLabel } from "../evidence/text.ts";
import type { Report } from "../results/details.ts";
import type { Arguments } from "../tool.ts";
import type { SubagentCall } from "./call.ts";
import type { Patches } from "./patches.ts";

async function runCommand(shell: string, command: string, { ctx, caller, signal }: SubagentCall, services: Services) {
	if (caller) return services.forwarder.call(caller, ctx, shell, { command });
	const { result, isError } = await ctx.executeTool(shell, { command }, { signal });
	return { ...result, isError };
}

/** A check that fails leaves the files applied, so that the model can mend them. */
export async function applyAction(
	{ id, check }: Arguments,
	call: SubagentCall,
	patches: Patches,
	services: Services,
): Promise<Report> {
	const shell = check && shellForChecks(call.caller, services);
	const report = await patches.applyForModel(id, call);
	if (!check || !shell || report.isError) return report;

	const result = await runCommand(shell, check, call, services);
	const exitCode = exitCodeOf(result);
	const passed = exitCode === 0;
	const failure = exitCode === undefined ? "could not run" : `failed with exit code ${exitCode}`;
	const verdict = passed ? "passed" : failure;
	const wayOn = passed ? "" : " The files stay as they are: mend them, or the user can run /subagents undo.";
	const output = endOf(textOf(result.content), passed ? MAX_PASSED_CHARS : MAX_REPORTED_CHARS);
	const text = `${report.content[0].text}\nThe check \`${commandLabel(check)}\` ${verdict}.${wayOn}\n${output}`;
	const details = { ...report.details, check: { command: commandLabel(check), exitCode, output } };
	return { ...report, content: [{ type: "text", text }], details, isError: !passed };
}
