/** Reads the config, then registers the features that are on and hands each what it needs from the others. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { loadConfig } from "./core/config/load.ts";
import type { Feature, FeatureName, QuestionsFeature, SubagentsFeature, TodosFeature } from "./core/contracts.ts";
import { Host } from "./core/host.ts";
import { lazy } from "./core/lazy.ts";
import { FEATURE_TOOLS, findRival, suspectRivals } from "./core/rivals.ts";
import { registerOverview } from "./overview/index.ts";
import { Panels } from "./ui/deferred.ts";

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
	const links = {
		panels,
		todos: () => features.todos,
		questions: () => features.questions,
		currentChild: () => features.subagents?.currentChild(),
	};
	type Register<Name extends FeatureName> = (
		host: Host,
		given: typeof links,
	) => Features[Name] | Promise<Features[Name]>;

	async function registerFeatures(mustWait: (name: FeatureName) => boolean): Promise<void> {
		async function add<Name extends FeatureName>(name: Name, load: () => Promise<Register<Name>>): Promise<void> {
			if (!host.config[name].enabled || features[name] || mustWait(name)) return;
			const register = await load();
			features[name] = await host.keepToolsOff(() => register(host, links));
		}
		await add("todos", async () => (await loadTodos()).registerTodos);
		await add("questions", async () => (await loadQuestions()).registerQuestions);
		await add("subagents", async () => (await loadSubagents()).registerSubagents);
		await add("web", async () => (await loadWeb()).registerWeb);
		await add("mcp", async () => (await loadMcp()).registerMcp);
	}

	// The session's own project, and the user's consent to it, can turn a feature on or off after all.
	host.onStart(async () => {
		await registerFeatures((name) => {
			const rival = findRival(pi, name);
			host.report(`rival of ${name}`, rival ? [rival] : []);
			return rival !== undefined;
		});
		const registered = Object.keys(features) as FeatureName[];
		const off = registered.flatMap((name) => (host.config[name].enabled ? [] : FEATURE_TOOLS[name]));
		if (off.length > 0) pi.setActiveTools(pi.getActiveTools().filter((tool) => !off.includes(tool)));
	});
	pi.on("session_start", (event, ctx) => host.start(ctx, event.reason));
	registerOverview(host, features);
	await registerFeatures(suspectRivals(process.cwd()));
}
