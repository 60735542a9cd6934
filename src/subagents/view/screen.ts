/** Keeps the panel current, and opens the inspector from the keyboard. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isKeyRelease, matchesKey } from "@earendil-works/pi-tui";
import { tell } from "../../core/host.ts";
import { errorMessage } from "../../core/text.ts";
import { tellOutcome } from "../../ui/command.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { Panel } from "../../ui/panel.ts";
import type { Child } from "../children/child.ts";
import type { Controls } from "../supervisor/controls.ts";
import { reviewAndApply } from "./apply.ts";
import { showInspector } from "./inspector.ts";
import { fleetPanel } from "./panel.ts";

const TICK_MS = 1000;

interface ScreenParts extends Controls {
	panel: Panel;
	dialogs: Dialogs;
}

export class FleetScreen {
	private readonly ctx: ExtensionContext;
	private readonly parts: ScreenParts;
	/** How to stop each. */
	private readonly watches: (() => void)[] = [];
	private closed = false;
	private inspecting = false;
	private tick: NodeJS.Timeout | undefined;

	constructor(pi: ExtensionAPI, ctx: ExtensionContext, parts: ScreenParts) {
		this.ctx = ctx;
		this.parts = parts;
		if (!ctx.hasUI) return;
		const { fleet, dialogs } = parts;
		pi.on("ui_prompt_start", () => fleet.setDialogOpen(!this.inspecting));
		pi.on("ui_prompt_end", () => fleet.setDialogOpen(false));
		this.watches.push(
			dialogs.watch(() => fleet.setDialogsWait(dialogs.waiting > 0)),
			fleet.watchThrottled(() => this.draw()),
			ctx.ui.onTerminalInput((data) => this.onKey(data)),
		);
		this.draw();
	}

	async inspect(child?: Child): Promise<void> {
		if (this.inspecting) return;
		this.inspecting = true;
		this.draw();
		try {
			const { ctx, parts } = this;
			const toApply = await showInspector(ctx, parts, child);
			if (toApply) await tellOutcome(ctx, () => reviewAndApply(ctx, parts.dialogs, parts.patches, toApply.id));
		} catch (error) {
			if (!this.closed) tell(this.ctx, errorMessage(error), "error");
		} finally {
			this.inspecting = false;
			if (!this.closed) this.draw();
		}
	}

	close(): void {
		this.closed = true;
		for (const stop of this.watches) stop();
		clearTimeout(this.tick);
	}

	private draw(): void {
		const { fleet, budget, panel } = this.parts;
		clearTimeout(this.tick);
		if (fleet.active.length > 0) panel.wake();
		panel.show(this.inspecting ? undefined : fleetPanel(fleet, budget.summary));
		if (fleet.active.length > 0) this.tick = setTimeout(() => fleet.changed(), TICK_MS);
	}

	private onKey(data: string): { consume: true } | undefined {
		const { fleet, panel } = this.parts;
		const arrow = (matchesKey(data, "down") || matchesKey(data, "left")) && !isKeyRelease(data);
		if (!arrow || !panel.besideFocusedEditor || this.ctx.ui.getEditorText() !== "") return undefined;
		if (panel.folded && fleet.active.length > 0) panel.toggle();
		else void this.inspect();
		return { consume: true };
	}
}
