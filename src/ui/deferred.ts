/** What Pi must be handed at start for our panels and cards. The code that draws them loads when it first has to. */
import type { MessageRenderer } from "@earendil-works/pi-coding-agent";
import { type Host, hasHistory } from "../core/host.ts";
import type { Renderers } from "./card.ts";

export type { Panels } from "./panel.ts";
export type { Renderers };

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
