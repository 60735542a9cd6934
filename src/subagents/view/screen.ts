/** Keeps the panel current, and opens the inspector from the keyboard. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isKeyRelease, matchesKey } from "@earendil-works/pi-tui";
import { tell } from "../../core/host.ts";
import { errorMessage } from "../../core/text.ts";
import { tellOutcome } from "../../ui/command.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { Panel } from "../../ui/panel.ts";
import type { Child } from "../children/child.ts";
import type { Supervisor } from "../supervisor/supervisor.ts";
import { reviewAndApply } from "./apply.ts";
import { showInspector } from "./inspector.ts";
import { fleetPanel } from "./panel.ts";

const TICK_MS = 1000;

interface ScreenParts {
	panel: Panel;
	dialogs: Dialogs;
	supervisor: Supervisor;
}

export class FleetScreen {
	private readonly ctx: ExtensionContext;
	private readonly panel: Panel;
	private readonly dialogs: Dialogs;
	private readonly supervisor: Supervisor;
	private readonly closing = new AbortController();
	private inspecting = false;
	private tick: NodeJS.Timeout | undefined;

	constructor(pi: ExtensionAPI, ctx: ExtensionContext, { panel, dialogs, supervisor }: ScreenParts) {
		this.ctx = ctx;
		this.panel = panel;
		this.dialogs = dialogs;
		this.supervisor = supervisor;
		if (!ctx.hasUI) return;
		const { fleet } = supervisor;
		pi.on("ui_prompt_start", () => fleet.setDialogOpen(!this.inspecting));
		pi.on("ui_prompt_end", () => fleet.setDialogOpen(false));
		const unwatch = fleet.watchThrottled(() => this.draw());
		const stopListening = ctx.ui.onTerminalInput((data) => this.onKey(data));
		this.signal.addEventListener("abort", unwatch);
		this.signal.addEventListener("abort", stopListening);
		this.draw();
	}

	/** Aborts when the session ends. */
	private get signal(): AbortSignal {
		return this.closing.signal;
	}

	async inspect(child?: Child): Promise<void> {
		if (this.inspecting) return;
		this.inspecting = true;
		this.draw();
		try {
			const { ctx, dialogs, supervisor } = this;
			// The inspector stays open for long, so it takes no turn in the queue. It says when a question waits for it to close.
			const toApply = await showInspector(ctx, { supervisor, dialogs }, this.signal, child);
			if (toApply) await tellOutcome(ctx, () => reviewAndApply(ctx, dialogs, supervisor.patches, toApply.id));
		} catch (error) {
			if (!this.signal.aborted) tell(this.ctx, errorMessage(error), "error");
		} finally {
			this.inspecting = false;
			if (!this.signal.aborted) this.draw();
		}
	}

	close(): void {
		this.closing.abort();
		clearTimeout(this.tick);
	}

	private draw(): void {
		const { fleet, budget } = this.supervisor;
		clearTimeout(this.tick);
		if (fleet.active.length > 0) this.panel.wake();
		this.panel.show(this.inspecting ? undefined : fleetPanel(fleet, budget.summary));
		if (fleet.active.length > 0) this.tick = setTimeout(() => fleet.changed(), TICK_MS);
	}

	private onKey(data: string): { consume: true } | undefined {
		const arrow = (matchesKey(data, "down") || matchesKey(data, "left")) && !isKeyRelease(data);
		if (!arrow || !this.panel.besideFocusedEditor || this.ctx.ui.getEditorText() !== "") return undefined;
		if (this.panel.folded && this.supervisor.fleet.active.length > 0) this.panel.toggle();
		else void this.inspect();
		return { consume: true };
	}
}
