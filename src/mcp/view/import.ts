/** Choosing what to import: a list to tick in the terminal, and plain dialogs elsewhere. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { safeLine } from "../../core/text.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { Style } from "../../ui/frame.ts";
import type { MenuAction, MenuRow } from "../../ui/menu.ts";
import type { Offer, Offers } from "../import/offers.ts";

const TITLE = "Import into Pi";
const MAX_NAME_WIDTH = 28;

const isSuggested = ({ cautions }: Offer): boolean => cautions.length === 0;

function offerRows({ offers, skipped }: Offers, chosen: Set<Offer>, style: Style, width: number): MenuRow<Offer>[] {
	const nameWidth = Math.min(MAX_NAME_WIDTH, Math.max(...offers.map(({ name }) => name.length)));
	const row = (offer: Offer): MenuRow<Offer> => {
		const { name, effects, cautions } = offer;
		const mark = chosen.has(offer) ? style.fg("success", "[x]") : style.fg("dim", "[ ]");
		// A caution is never only under the cursor, since one key ticks every row.
		const facts = [
			...cautions.map((line) => style.fg("warning", safeLine(line))),
			...effects.map((line) => style.fg("muted", safeLine(line))),
		];
		const text = `${mark} ${safeLine(name).padEnd(nameWidth)}  ${facts[0] ?? ""}`;
		// The first is repeated only where the row cuts it.
		return { item: offer, text, detail: visibleWidth(text) > width ? facts : facts.slice(1) };
	};
	const notes = skipped.flatMap((line) => wrapTextWithAnsi(safeLine(`Left out: ${line}`), width));
	return [
		...[...Map.groupBy(offers, ({ group }) => group)].flatMap(([group, members]) => [
			{ text: style.bold(group) },
			...members.map(row),
		]),
		...notes.map((line) => ({ text: style.fg("warning", line) })),
	];
}

function tickInMenu(ctx: ExtensionContext, dialogs: Dialogs, found: Offers): Promise<Offer[] | undefined> {
	const { offers } = found;
	let chosen = new Set(offers.filter(isSuggested));
	const actions = (offer?: Offer): MenuAction<Offer[]>[] => [
		{ key: "space", label: "tick", run: () => void (offer && (chosen.delete(offer) || chosen.add(offer))) },
		{ key: "enter", label: "import", run: () => offers.filter((one) => chosen.has(one)) },
		{
			key: "a",
			label: chosen.size < offers.length ? "all" : "none",
			run() {
				chosen = new Set(chosen.size < offers.length ? offers : []);
				return undefined;
			},
		},
	];
	return dialogs.menu(ctx, {
		title: TITLE,
		summary: (style) => style.fg("dim", `${chosen.size} of ${offers.length}`),
		rows: (style, width) => offerRows(found, chosen, style, width),
		actions,
	});
}

const asText = ({ cautions, effects }: Offer): string =>
	[...cautions, ...effects].map((line) => `  ${safeLine(line)}`).join("\n");

async function askInDialogs(ctx: ExtensionContext, dialogs: Dialogs, { offers }: Offers): Promise<Offer[] | undefined> {
	const suggested = offers.filter(isSuggested);
	const takeSuggested = `Import the ${suggested.length} marked [x]`;
	const options = [...(suggested.length > 0 ? [takeSuggested] : []), "Choose one by one", "Cancel"];
	const listed = offers.map(
		(offer) => `${isSuggested(offer) ? "[x]" : "[ ]"} ${safeLine(offer.name)} (${offer.group})\n${asText(offer)}`,
	);
	const answer = await dialogs.select(ctx, [TITLE, ...listed].join("\n"), options);
	if (answer === takeSuggested) return suggested;
	if (answer !== "Choose one by one") return undefined;
	const chosen: Offer[] = [];
	for (const offer of offers) {
		const title = `Import ${offer.name} (${offer.group})?`;
		if (await dialogs.confirm(ctx, { title, body: asText(offer) })) chosen.push(offer);
	}
	return chosen;
}

/** Undefined if the user cancels. */
export function chooseOffers(ctx: ExtensionContext, dialogs: Dialogs, found: Offers): Promise<Offer[] | undefined> {
	return ctx.mode === "tui" ? tickInMenu(ctx, dialogs, found) : askInDialogs(ctx, dialogs, found);
}
