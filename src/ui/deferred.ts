/** What Pi must be handed at start for our panels and cards. The code that draws them loads when it first has to. */
import type { ExtensionContext, MessageRenderer, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { KeyId } from "@earendil-works/pi-tui";
import { type Host, hasHistory } from "../core/host.ts";
import { lazy } from "../core/lazy.ts";
import type { Panel, PanelName } from "./panel.ts";

export type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;

const loadPanel = lazy(() => import("./panel.ts"));

export class Panels {
	private readonly opened: Partial<Record<PanelName, Panel>> = {};
	private readonly host: Host;
	private ctx: ExtensionContext | undefined;

	constructor(host: Host) {
		this.host = host;
		host.onStart((ctx) => {
			this.ctx = ctx;
		});
		host.pi.on("session_shutdown", () => {
			for (const panel of Object.values(this.opened)) panel.show(undefined);
			this.ctx = undefined;
		});
	}

	/** Binds a panel's keys, and returns how to get the panel. */
	add(name: PanelName): () => Promise<Panel> {
		const keys = this.host.config.keys[name];
		for (const key of keys) {
			this.host.pi.registerShortcut(key as KeyId, {
				description: `Fold or unfold the ${name} panel`,
				handler: () => this.opened[name]?.toggle(),
			});
		}
		return async () => {
			const { Panel } = await loadPanel();
			this.opened[name] ??= new Panel(name, keys[0], this.opened, () => this.ctx);
			return this.opened[name];
		};
	}
}

/** Renderers that stand in for those of the module that `load` gives. */
export function deferCards<Cards>(host: Host, load: () => Promise<Cards>) {
	let cards: Cards | undefined;
	const ready = async (): Promise<void> => {
		cards = await load();
	};
	host.onStart((ctx) => (ctx.mode === "tui" && hasHistory(ctx) ? ready() : undefined));

	/** Pi draws its plain card for a renderer that throws, which here lasts a few milliseconds. */
	function loaded(redraw?: () => void): Cards {
		if (cards) return cards;
		// If the module cannot load, the plain card stays.
		ready().then(redraw, () => {});
		throw new Error("The card is still loading.");
	}

	return {
		tool: (pick: (cards: Cards) => Required<Renderers>): Renderers => ({
			renderCall: (args, theme, context) => pick(loaded(context.invalidate)).renderCall(args, theme, context),
			renderResult: (result, options, theme, context) =>
				pick(loaded(context.invalidate)).renderResult(result, options, theme, context),
		}),
		message:
			<Details>(pick: (cards: Cards) => MessageRenderer<Details>): MessageRenderer<Details> =>
			(...args) =>
				pick(loaded())(...args),
	};
}
