/** The default runner: an SDK session inside this Pi, on its providers and sign-ins. */
import {
	convertToLlm,
	createAgentSession,
	createExtensionRuntime,
	type ResourceLoader,
	SessionManager,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { modelRuntimeOf } from "../../pi/model-runtime.ts";
import { hookRequests, keepPrefix, shareCache } from "../../pi/prefix.ts";
import type { Briefing, Runner } from "./runner.ts";

/** How long a stopped provider may take to report what it used. */
const WIND_DOWN_MS = 1000;

function loaderFor(system: Briefing["system"]): ResourceLoader {
	const extensions = { extensions: [], errors: [], runtime: createExtensionRuntime() };
	return {
		getExtensions: () => extensions,
		getSkills: () => ({ skills: system.skills, diagnostics: [] }),
		getPrompts: () => ({ prompts: [], diagnostics: [] }),
		getThemes: () => ({ themes: [], diagnostics: [] }),
		getAgentsFiles: () => ({ agentsFiles: system.contextFiles }),
		getSystemPrompt: () => system.customPrompt,
		getSystemPromptSource: () => undefined,
		getAppendSystemPrompt: () => [system.appendSystemPrompt],
		getAppendSystemPromptSources: () => [],
		extendResources() {},
		async reload() {},
	};
}

export const runInProcess: Runner = async (assignment, { pi, ctx }) => {
	const { cwd, tools, signal } = assignment;
	const sessionManager = SessionManager.inMemory(cwd, { id: assignment.sessionId });
	for (const message of assignment.history) sessionManager.appendMessage(message);
	const { session } = await createAgentSession({
		cwd,
		model: assignment.model,
		thinkingLevel: assignment.thinking,
		modelRuntime: modelRuntimeOf(ctx),
		resourceLoader: loaderFor(assignment.system),
		tools: tools.map(({ name }) => name),
		customTools: tools.map((tool) => ({
			...tool,
			label: tool.name,
			execute: (_id, args) => assignment.callTool(tool.name, args),
		})),
		sessionManager,
		settingsManager: SettingsManager.inMemory({ ...pi.getSettings(), cacheWarming: "off" }),
	});
	const { agent } = session;
	if (assignment.cacheId) shareCache(agent, assignment.cacheId);
	hookRequests(agent, {
		before: () => assignment.beforeRequest(),
		shape: (messages) => keepPrefix(messages, assignment.history),
	});
	let giveUp: NodeJS.Timeout | undefined;
	let stop = (): void => {};
	const abandoned = new Promise<void>((resolve) => {
		stop = () => {
			void session.abort();
			giveUp ??= setTimeout(resolve, WIND_DOWN_MS);
		};
	});
	signal.addEventListener("abort", stop);
	session.subscribe((event) => {
		// An abort that comes while the prompt is being prepared finds nothing to stop.
		if (event.type === "agent_start" && signal.aborted) stop();
		if (event.type === "compaction_end" && event.result) assignment.onCompacted(convertToLlm(session.messages));
		assignment.onEvent(event);
	});
	try {
		if (signal.aborted) return;
		assignment.onReady((content) => agent.steer({ role: "user", content, timestamp: Date.now() }));
		await Promise.race([session.prompt(assignment.prompt, { expandPromptTemplates: false }), abandoned]);
	} finally {
		signal.removeEventListener("abort", stop);
		clearTimeout(giveUp);
		session.dispose();
	}
};
