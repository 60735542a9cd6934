/** Answers a child's tool calls. */
import type { AgentToolResult, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { Child } from "../children/child.ts";
import { failure } from "../tools/forward.ts";
import { SUBMIT } from "./briefing.ts";
import type { Services } from "./services.ts";

export async function answerCall(
	child: Child,
	call: { name: string; args: unknown },
	ctx: ExtensionToolContext,
	{ fleet, forwarder }: Services,
): Promise<AgentToolResult<unknown>> {
	const { run } = child;
	if (call.name === SUBMIT && child.job.outputSchema) {
		// Pi has checked the arguments against the schema, and sent back any that did not fit.
		run.output = call.args;
		return { content: [{ type: "text", text: "Received." }], details: {}, terminate: true };
	}
	if (!child.tools.includes(call.name)) return failure(`${call.name} is switched off for now.`);
	run.calls.add(call);
	fleet.changed();
	const { content, isError } = await forwarder.call(child, ctx, call.name, call.args);
	run.calls.delete(call);
	fleet.changed();
	return { content, details: {}, isError };
}
