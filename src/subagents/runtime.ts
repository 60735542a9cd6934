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
	supervisor: Pick<Supervisor, "execute" | "catchUp" | "caller" | "hiddenTools">;
	/** How much of the budget is used, for `/essentials`. */
	budgetSummary(): string;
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
	const { controls } = supervisor;
	const { budget } = controls;
	const screen = new FleetScreen(host.pi, ctx, { ...controls, panel, dialogs });
	const refresh = (current: ExtensionContext): Promise<void> => host.refresh(current);
	return {
		supervisor,
		budgetSummary: () => budget.fullSummary,
		command: subagentsCommand({ ...controls, screen, panel, dialogs, custom, refresh }),
		shutDown() {
			screen.close();
			return supervisor.shutDown();
		},
	};
}
