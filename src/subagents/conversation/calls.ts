/** Answers a child's tool calls, and keeps the evidence of what they did. */
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { fieldsIn, ifText, isRecord } from "../../core/args.ts";
import { failedResult } from "../../core/errors.ts";
import { exitCodeOf } from "../../pi/exit-code.ts";
import type { ToolResult } from "../../pi/intercept.ts";
import type { Child } from "../children/child.ts";
import { addCommand } from "../evidence/evidence.ts";
import { commandLabel } from "../evidence/text.ts";
import { SUBMIT, submittedAnswer } from "../jobs/output-schema.ts";
import { SHELLS } from "../tools/place.ts";
import { asLookup, type Call } from "./search-by-read.ts";
import type { Services } from "./services.ts";

/** Runs one of the parent's tools in the child's place, and shows it as what the child is doing. */
export async function forward(
	child: Child,
	call: Call,
	ctx: ExtensionToolContext,
	services: Services,
): Promise<ToolResult> {
	const { fleet, forwarder } = services;
	const { calls } = child.run;
	calls.add(call);
	fleet.changed();
	const result = await forwarder.call(child, ctx, call.name, call.args);
	calls.delete(call);
	fleet.changed();
	return result;
}

async function forwardObserved(
	child: Child,
	call: Call,
	ctx: ExtensionToolContext,
	services: Services,
): Promise<ToolResult> {
	const { name, args } = call;
	const { evidence } = child.run;
	const knownFiles = evidence.files.length;
	const result = await services.files.observe(child, name, args, () => forward(child, call, ctx, services));
	const isCommand = SHELLS.includes(name) && isRecord(args);
	if (isCommand) addCommand(evidence, { command: commandLabel(String(args.command)), exitCode: exitCodeOf(result) });
	// After a crash, this is what its parent most needs to know.
	if (isCommand || evidence.files.length !== knownFiles) services.records.save(child);
	return result;
}

export async function answerCall(
	child: Child,
	sent: Call,
	ctx: ExtensionToolContext,
	services: Services,
): Promise<ToolResult> {
	const { run, job } = child;
	const call = job.fork ? asLookup(sent) : sent;
	if (!child.tools.includes(call.name)) {
		return failedResult(`${call.name} is not one of your tools as ${job.agent.name}.`);
	}
	if (call.name === SUBMIT && job.outputSchema) {
		// Pi has checked the arguments against the schema, and sent back any that did not fit.
		run.output = submittedAnswer(job.outputSchema, call.args);
		run.outputIsStale = false;
		return { content: [{ type: "text", text: "Received." }], details: {}, terminate: true };
	}
	const refusal = await services.approvals.refusalOf(child, call);
	if (refusal) return failedResult(refusal);
	const { content, details, isError, terminate } = await forwardObserved(child, call, ctx, services);
	// The inspector draws no other details.
	const { diff, failure } = fieldsIn(details);
	return { content, details: { diff: ifText(diff), failure: ifText(failure) }, isError, terminate };
}
