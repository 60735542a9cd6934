/** `/web`: the activity log, and its panel. */
import type { Command } from "../../ui/command.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { Panel } from "../../ui/panel.ts";
import type { Activity } from "../activity.ts";
import { activityMenu, activityText } from "./activity.ts";

const EMPTY = "No web activity yet.";

export function webCommand(activity: Activity, panel: Panel, dialogs: Dialogs): Command {
	return {
		async bare(ctx) {
			if (activity.entries.length === 0) return EMPTY;
			if (ctx.mode !== "tui") return activityText(activity.entries);
			const choice = await dialogs.menu(ctx, activityMenu(activity));
			if (choice === "clear") activity.clear();
			return undefined;
		},
		subcommands: {
			clear: {
				about: "Clear the activity log",
				run() {
					activity.clear();
					return "Web activity cleared.";
				},
			},
			toggle: {
				about: "Fold or unfold the panel",
				run: () => (activity.entries.length === 0 ? EMPTY : panel.toggle()),
			},
		},
	};
}
