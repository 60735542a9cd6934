/** Reads the config, then registers the features that are on and hands each what it needs from the others. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { loadConfig } from "./core/config/load.ts";
import type { Feature, FeatureName, QuestionsFeature, SubagentsFeature, TodosFeature } from "./core/contracts.ts";
import { Host } from "./core/host.ts";
import { lazy } from "./core/lazy.ts";
import { FEATURE_TOOLS, findRival, suspectRivals } from "./core/rivals.ts";
import { registerOverview } from "./overview/index.ts";
import { Dialogs } from "./ui/dialogs.ts";
import { Panels } from "./ui/panel.ts";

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
	const registered = () => Object.keys(features) as FeatureName[];
	const links = {
		panels,
		dialogs: new Dialogs(host),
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
	let atStart: FeatureName[] = [];
	host.onStart(async (_ctx, reason) => {
		await registerFeatures((name) => {
			const rival = findRival(pi, name);
			host.report(`rival of ${name}`, rival ? [rival] : []);
			return rival !== undefined;
		});
		host.tools.suspend(registered().flatMap((name) => (host.config[name].enabled ? [] : FEATURE_TOOLS[name])));
		// Pi reads keys and completions when a session starts, and never again.
		const on = registered().filter((name) => host.config[name].enabled);
		if (reason !== "consent") atStart = on;
		const changed = registered().filter((name) => on.includes(name) !== atStart.includes(name));
		const message = `Turned on or off in this session: ${changed.join(", ")}.`;
		host.report("switched", changed.length > 0 ? [{ message, cure: "Commands and keys follow after /reload." }] : []);
	});
	pi.on("session_start", (event, ctx) => {
		host.tools.yieldTakenNames();
		return host.start(ctx, event.reason);
	});
	pi.on("before_agent_start", (_event, ctx) => host.refresh(ctx));
	registerOverview(host, features);
	await registerFeatures(suspectRivals(process.cwd()));
}
