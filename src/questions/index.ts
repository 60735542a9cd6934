/** The `ask_user_question` tool, and the same form for other features. */
import type { JsonValue } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CurrentChild, QuestionsFeature } from "../core/contracts.ts";
import { type Host, hasHistory, tell } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { errorMessage } from "../core/text.ts";
import { deferCards } from "../ui/deferred.ts";
import { DECLARATION, LATE_ANSWERS, OUTPUT_SCHEMA, prepareArguments } from "./arguments.ts";
import type { Queue } from "./queue.ts";

const loadQueue = lazy(() => import("./queue.ts"));
const loadResume = lazy(() => import("./resume.ts"));
const loadCard = lazy(() => import("./view/card.ts"));

export function registerQuestions(host: Host, links: { currentChild: CurrentChild }): QuestionsFeature {
	const { pi } = host;
	const session = new AbortController();
	const cards = deferCards(host, loadCard);
	let queue: Queue | undefined;

	async function getQueue(): Promise<Queue> {
		const loaded = await loadQueue();
		queue ??= new loaded.Queue(pi, session.signal);
		return queue;
	}

	async function offerAgain(ctx: ExtensionContext): Promise<void> {
		try {
			const { askAgain, openCalls } = await loadResume();
			const calls = openCalls(ctx.sessionManager);
			if (calls.length > 0) await askAgain(pi, ctx, await getQueue(), calls);
		} catch (error) {
			if (session.signal.aborted) return;
			tell(ctx, `The question that was open cannot be shown again: ${errorMessage(error)}`, "warning");
		}
	}

	pi.registerTool({
		...DECLARATION,
		...cards.tool(({ card }) => card),
		label: "Ask",
		outputSchema: OUTPUT_SCHEMA,
		annotations: { readOnlyHint: true, openWorldHint: false },
		prepareArguments,
		async execute(id, { questions }, signal, _onUpdate, ctx) {
			const request = { id, questions, signal, asker: links.currentChild() };
			const { text, details } = await (await getQueue()).askForModel(ctx, request);
			return { content: [{ type: "text", text }], details, structuredContent: details as unknown as JsonValue };
		},
	});
	pi.registerMessageRenderer(
		LATE_ANSWERS,
		cards.message(({ renderLateAnswers }) => renderLateAnswers),
	);
	host.preload(DECLARATION.name, async ({ mode }) => (await loadQueue()).loadForm(mode));

	host.onStart((ctx, reason) => {
		if (!ctx.hasUI || !host.config.questions.enabled) {
			pi.setActiveTools(pi.getActiveTools().filter((name) => name !== DECLARATION.name));
		} else if (["startup", "resume", "reload"].includes(reason) && hasHistory(ctx)) {
			// Not awaited: Pi finishes starting while the form waits.
			void offerAgain(ctx);
		}
	});
	pi.on("session_shutdown", () => session.abort());

	return { ask: async (ctx, request) => (await getQueue()).ask(ctx, request) };
}
