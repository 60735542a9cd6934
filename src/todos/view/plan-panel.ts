/** Keeps the panel in step with the plan, and decides when there is one. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Panel } from "../../ui/panel.ts";
import { hasOpen } from "../list.ts";
import type { Plan } from "../plan.ts";
import { panelView } from "./panel.ts";

export class PlanPanel {
	private idle: boolean;
	private covered = false;
	/** Whether the plan has had an open task during this run. A finished plan is shown only until that run ends. */
	private wasOpenThisRun = false;
	private readonly plan: Plan;
	private readonly panel: Panel;

	constructor(pi: ExtensionAPI, plan: Plan, panel: Panel, idle: boolean) {
		this.plan = plan;
		this.panel = panel;
		this.idle = idle;
		plan.watch(() => this.update());
		pi.on("agent_start", () => this.setIdle(false));
		pi.on("agent_settled", () => this.setIdle(true));
		this.update();
	}

	/** Folds or unfolds the panel. Returns whether there is one. */
	toggle(): boolean {
		if (this.panel.view) this.panel.toggle();
		return this.panel.view !== undefined;
	}

	/** Hides the panel while `screen` shows the same list. */
	async hideDuring(screen: () => Promise<void>): Promise<void> {
		this.covered = true;
		this.update();
		try {
			await screen();
		} finally {
			this.covered = false;
			this.update();
		}
	}

	private setIdle(idle: boolean): void {
		this.idle = idle;
		this.update();
	}

	private update(): void {
		const { tasks } = this.plan.list;
		const open = hasOpen(tasks);
		this.wasOpenThisRun = !this.idle && (open || this.wasOpenThisRun);
		const visible = !this.covered && (open || this.wasOpenThisRun);
		this.panel.show(visible ? panelView(tasks, this.idle) : undefined);
	}
}
