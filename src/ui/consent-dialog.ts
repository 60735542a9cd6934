/** Shows what a project's files would do, and records the user's yes. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { displayPath } from "../core/files.ts";
import { type Host, tell } from "../core/host.ts";
import { plural, safeLine } from "../core/text.ts";
import type { Dialogs } from "./dialogs.ts";
import { PLAIN, type Style } from "./frame.ts";
import type { MenuRow } from "./menu.ts";

const TITLE = "Approve this project's files?";

/** Asks about the waiting files, or those at `paths`, and applies them on a yes. Call it only from a user's command. */
export async function askConsent(
	host: Host,
	dialogs: Dialogs,
	ctx: ExtensionContext,
	paths?: string[],
): Promise<boolean> {
	const files = host.consent.inState("waiting").filter(({ path }) => paths?.includes(path) ?? true);
	if (files.length === 0 || !ctx.hasUI) {
		tell(ctx, whyNotAsked(host, files.length));
		return false;
	}
	const effects = await Promise.all(files.map((file) => file.effects()));
	const describe = (style: Style): string[] =>
		files.flatMap(({ path }, index) => [
			style.bold(safeLine(displayPath(path, ctx.cwd))),
			...(effects[index] ?? []).map((effect) => `• ${safeLine(effect)}`),
		]);
	function rows(style: Style, width: number): MenuRow<number>[] {
		const lines = describe(style).flatMap((line) => wrapTextWithAnsi(line, width));
		return lines.map((text, item) => ({ text, item }));
	}
	// Pi's own dialog does not scroll, and the end of a long command is where the harm would hide.
	const approved =
		ctx.mode === "tui"
			? await dialogs.menu(ctx, {
					title: TITLE,
					rows,
					actions: () => [{ key: "y", label: "approve", run: () => true }],
				})
			: await dialogs.confirm(ctx, { title: TITLE, body: describe(PLAIN).join("\n") });
	if (!approved) return false;
	await host.consent.approve(files);
	await host.start(ctx, "reconfigure");
	tell(ctx, `Approved ${plural(files.length, "project file")}. A file that changes needs approval again.`);
	return true;
}

function whyNotAsked(host: Host, waiting: number): string {
	if (waiting > 0) return "Approving needs an interactive Pi. For one run, pass --approve.";
	if (host.consent.inState("refused").length > 0) return "Pi does not trust this project. Change that with /trust.";
	return "No project file is waiting for approval.";
}
