/** Reads the config, then registers the features that are on and hands each what it needs from the others. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { followConfigFiles } from "./core/config/follow.ts";
import { readConfigFiles } from "./core/config/load.ts";
import type { FeatureName, Features } from "./core/contracts.ts";
import { Host, type StartReason } from "./core/host.ts";
import { FEATURE_TOOLS, findRival, suspectRivals } from "./core/rivals.ts";
import { registerMcp } from "./mcp/index.ts";
import { registerOverview } from "./overview/index.ts";
import { registerQuestions } from "./questions/index.ts";
import { registerSubagents } from "./subagents/index.ts";
import { registerTodos } from "./todos/index.ts";
import { Dialogs } from "./ui/dialogs.ts";
import { Panels } from "./ui/panel.ts";
import { registerWeb } from "./web/index.ts";

export default async function essentials(pi: ExtensionAPI): Promise<void> {
	// Until the session starts, the project can only be guessed.
	const host = new Host(pi, await readConfigFiles(process.cwd()));
	const dialogs = new Dialogs(host);
	const features: Features = {};
	const links = {
		dialogs,
		panels: new Panels(host),
		todos: () => features.todos,
		questions: () => features.questions,
		currentChild: () => features.subagents?.currentChild(),
		childTools: () => features.subagents?.childTools(),
	};

	async function registerFeatures(mustWait: (name: FeatureName) => boolean): Promise<void> {
		const isDue = (name: FeatureName): boolean => host.config[name].enabled && !features[name] && !mustWait(name);
		if (isDue("todos")) features.todos = registerTodos(host, links);
		if (isDue("questions")) features.questions = registerQuestions(host, links);
		if (isDue("subagents")) features.subagents = registerSubagents(host, links);
		if (isDue("web")) features.web = registerWeb(host, links);
		if (isDue("mcp")) features.mcp = await registerMcp(host, links);
	}

	function hasRival(name: FeatureName): boolean {
		const rival = findRival(pi, name);
		host.report(`rival of ${name}`, rival ? [rival] : []);
		return rival !== undefined;
	}

	let onAtStart: FeatureName[] = [];
	/** The session's own project, the user's consent to it, or an edit can turn a feature on or off after all. */
	async function switchFeatures(reason: StartReason): Promise<void> {
		await registerFeatures(hasRival);
		const registered = Object.keys(features) as FeatureName[];
		const on = registered.filter((name) => host.config[name].enabled);
		host.tools.suspend(registered.flatMap((name) => (on.includes(name) ? [] : FEATURE_TOOLS[name])));
		// Pi reads keys and completions when a session starts, and never again.
		if (reason !== "reconfigure") onAtStart = on;
		const switched = registered.filter((name) => on.includes(name) !== onAtStart.includes(name));
		const message = `Turned on or off in this session: ${switched.join(", ")}.`;
		host.report("switched", switched.length > 0 ? [{ message, cure: "Commands and keys follow after /reload." }] : []);
	}

	host.onStart((_ctx, reason) => switchFeatures(reason));
	followConfigFiles(host, (ctx, prompt) => dialogs.confirm(ctx, prompt));
	pi.on("session_start", (event, ctx) => {
		host.tools.yieldTakenNames();
		return host.start(ctx, event.reason);
	});
	// This follows every extension's `session_start`, where some register their tools.
	pi.on("resources_discover", () => host.tools.yieldTakenNames());
	pi.on("before_agent_start", (_event, ctx) => host.refresh(ctx));
	registerOverview(host, features, dialogs);
	await registerFeatures(suspectRivals(process.cwd()));
}
