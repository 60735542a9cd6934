/** Asks again the questions that were open when Pi stopped. */
import { validateToolArguments } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { prepareArguments, toQuestions } from "./arguments.ts";
import type { Forms } from "./ask.ts";
import type { OpenCall } from "./open-calls.ts";
import { DECLARATION, LATE_ANSWERS } from "./schema.ts";

/** Each form's answers are stored as it closes. The model goes on after the last, unless all were cancelled. */
export async function askAgain(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	forms: Forms,
	calls: OpenCall[],
): Promise<void> {
	// A new message from the user withdraws the offer, which would otherwise hold up every later form.
	const withdrawn = new AbortController();
	pi.on("input", () => withdrawn.abort());
	let submitted = false;
	for (const [index, { call, earlier }] of calls.entries()) {
		const prepared = { ...call, arguments: prepareArguments(call.arguments) };
		const questions = toQuestions(validateToolArguments(DECLARATION, prepared));
		const { text, details } = await forms.askForModel(ctx, {
			id: call.id,
			questions,
			earlier,
			signal: withdrawn.signal,
		});
		if (details.interrupted) return;
		submitted ||= !details.cancelled;
		const content = `Your interrupted ${call.name} call ("${details.questions[0]}") was shown again:\n${text}`;
		pi.sendMessage(
			{ customType: LATE_ANSWERS, content, display: true, details: { ...details, toolCallId: call.id } },
			{ triggerTurn: submitted && index === calls.length - 1, deliverAs: "followUp" },
		);
	}
}
