/** Reads the config, then registers the features that are on and hands each what it needs from the others. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { loadConfig } from "./core/config/load.ts";
import type { Feature, QuestionsFeature, SubagentsFeature, TodosFeature } from "./core/contracts.ts";
import { Host } from "./core/host.ts";
import { lazy } from "./core/lazy.ts";
import { Panels } from "./ui/panels.ts";

const loadTodos = lazy(() => import("./todos/index.ts"));
const loadQuestions = lazy(() => import("./questions/index.ts"));
const loadSubagents = lazy(() => import("./subagents/index.ts"));
const loadWeb = lazy(() => import("./web/index.ts"));
const loadMcp = lazy(() => import("./mcp/index.ts"));

interface Features {
	todos?: TodosFeature;
	questions?: QuestionsFeature;
	subagents?: SubagentsFeature;
	web?: Feature;
	mcp?: Feature;
}

export default async function essentials(pi: ExtensionAPI): Promise<void> {
	// Until the session starts, the project can only be guessed.
	const host = new Host(pi, await loadConfig(process.cwd()));
	const panels = new Panels(host);
	const features: Features = {};
	const currentChild = (): string | undefined => features.subagents?.currentChild();

	async function registerFeatures(): Promise<void> {
		const on = (name: keyof Features): boolean => host.config[name].enabled && !features[name];
		if (on("todos")) features.todos = (await loadTodos()).registerTodos(host, { panels });
		if (on("questions")) features.questions = (await loadQuestions()).registerQuestions(host, { currentChild });
		if (on("subagents")) {
			features.subagents = (await loadSubagents()).registerSubagents(host, { panels, todos: () => features.todos });
		}
		if (on("web")) features.web = (await loadWeb()).registerWeb(host, { panels, currentChild });
		if (on("mcp")) features.mcp = await (await loadMcp()).registerMcp(host, { questions: () => features.questions });
	}

	// A consented project can turn on what the user's config leaves off.
	host.onStart(registerFeatures);
	pi.on("session_start", (event, ctx) => host.start(ctx, event.reason));
	await registerFeatures();
}
