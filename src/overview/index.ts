/** `/essentials`: what is on, why, and what is wrong. */
import type { Features } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import { registerCommand } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";

const loadRuntime = lazy(() => import("./runtime.ts"));

export function registerOverview(host: Host, features: Features, dialogs: Dialogs): void {
	registerCommand(host.pi, "essentials", {
		description: "Features, settings, project approval and problems",
		load: async () => (await loadRuntime()).essentialsCommand({ host, features, dialogs }),
	});
}
