/** The feature's one lazy boundary: all that subagents need once they are used. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Host } from "../core/host.ts";
import type { Command } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import type { Panel } from "../ui/panel.ts";
import { subagentsCommand } from "./command.ts";
import { type Links, Supervisor } from "./supervisor/supervisor.ts";
import { FleetScreen } from "./view/screen.ts";

export { recoverIsolatedWork } from "./isolation/recovery.ts";

export interface Runtime {
	supervisor: Supervisor;
	command: Command;
	shutDown(): Promise<void>;
}

export function startRuntime(
	host: Host,
	ctx: ExtensionContext,
	links: Links & { panel: Panel; dialogs: Dialogs },
): Runtime {
	const { panel, dialogs, custom } = links;
	const supervisor = new Supervisor(host, ctx, links);
	const screen = new FleetScreen(host.pi, ctx, { panel, dialogs, supervisor });
	return {
		supervisor,
		command: subagentsCommand({
			supervisor,
			screen,
			panel,
			dialogs,
			custom,
			refresh: (current) => host.refresh(current),
		}),
		shutDown() {
			screen.close();
			return supervisor.shutDown();
		},
	};
}
