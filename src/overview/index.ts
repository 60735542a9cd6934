/** `/essentials`: what is on, why, and what is wrong. */
import type { Feature, FeatureName } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";

export type RegisteredFeatures = Partial<Record<FeatureName, Feature>>;

const loadCommand = lazy(() => import("./command.ts"));

const SUBCOMMANDS = [
	{ value: "approve", label: "approve", description: "Review this project's files and approve them" },
	{ value: "revoke", label: "revoke", description: "Take that approval back" },
];

export function registerOverview(host: Host, features: RegisteredFeatures): void {
	host.pi.registerCommand("essentials", {
		description: "Features, settings, project approval and problems",
		getArgumentCompletions: (prefix) => SUBCOMMANDS.filter(({ value }) => value.startsWith(prefix)),
		handler: async (args, ctx) => (await loadCommand()).runEssentials(host, features, args.trim(), ctx),
	});
}
