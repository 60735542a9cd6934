/** The `ask_user_question` tool, and the same form for other features. */
import type { JsonValue } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CurrentChild, QuestionsFeature } from "../core/contracts.ts";
import { type Host, tell } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { errorMessage } from "../core/text.ts";
import { toolCard } from "../ui/card.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import { prepareArguments, toQuestions } from "./arguments.ts";
import type { Forms } from "./ask.ts";
import { openCalls } from "./open-calls.ts";
import { AskOutput, DECLARATION, LATE_ANSWERS } from "./schema.ts";
import { askCard, renderLateAnswers } from "./view/card.ts";

const loadRuntime = lazy(() => import("./runtime.ts"));

export function registerQuestions(
	host: Host,
	links: { dialogs: Dialogs; currentChild: CurrentChild },
): QuestionsFeature {
	const { pi } = host;
	const sessionEnd = new AbortController();

	async function loadForms(): Promise<Forms> {
		const { createForms } = await loadRuntime();
		return createForms(pi, links.dialogs, sessionEnd.signal);
	}

	async function offerAgain(ctx: ExtensionContext): Promise<void> {
		try {
			const calls = openCalls(ctx.sessionManager);
			if (calls.length === 0) return;
			const { askAgain } = await loadRuntime();
			await askAgain(pi, ctx, await loadForms(), calls);
		} catch (error) {
			if (sessionEnd.signal.aborted) return;
			tell(ctx, `The question that was open cannot be shown again: ${errorMessage(error)}`, "warning");
		}
	}

	host.preload(DECLARATION.name, loadRuntime);
	host.tools.declare({
		...DECLARATION,
		...toolCard(askCard),
		label: "Ask",
		outputSchema: AskOutput,
		annotations: { readOnlyHint: true, openWorldHint: false },
		prepareArguments,
		async execute(id, call, signal, _onUpdate, ctx) {
			const request = { id, questions: toQuestions(call), signal, asker: links.currentChild() };
			const { text, details } = await (await loadForms()).askForModel(ctx, request);
			return { content: [{ type: "text", text }], details, structuredContent: details as unknown as JsonValue };
		},
	});
	pi.registerMessageRenderer(LATE_ANSWERS, renderLateAnswers);

	host.onStart((ctx, reason) => {
		if (!ctx.hasUI || !host.config.questions.enabled) {
			host.tools.deactivate(DECLARATION.name);
		} else if (["startup", "resume", "reload"].includes(reason) && !host.tools.taken.has(DECLARATION.name)) {
			// Not awaited: Pi finishes starting while the form waits.
			void offerAgain(ctx);
		}
	});
	pi.on("session_shutdown", () => sessionEnd.abort());

	return { ask: async (ctx, request) => (await loadForms()).ask(ctx, request) };
}
