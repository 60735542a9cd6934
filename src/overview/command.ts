import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Host, tell } from "../core/host.ts";
import { errorMessage, plural } from "../core/text.ts";
import { askConsent } from "../ui/consent-dialog.ts";
import { PLAIN } from "../ui/frame.ts";
import { type MenuAction, showMenu } from "../ui/menu.ts";
import type { RegisteredFeatures } from "./index.ts";
import { gatherReport, type Report } from "./report.ts";
import { type Item, overviewRows } from "./view.ts";

const TEXT_WIDTH = 120;
type Step = () => Promise<unknown>;

export async function runEssentials(
	host: Host,
	features: RegisteredFeatures,
	subcommand: string,
	ctx: ExtensionContext,
): Promise<void> {
	try {
		if (subcommand === "approve") await askConsent(host, ctx);
		else if (subcommand === "revoke") await revoke(host, ctx);
		else if (subcommand) tell(ctx, `Unknown: /essentials ${subcommand}. Use approve, revoke or nothing.`, "error");
		else if (ctx.mode === "tui") await browse(host, features, ctx);
		else tell(ctx, asText(await gatherReport(host, features, ctx)));
	} catch (error) {
		tell(ctx, errorMessage(error), "error");
	}
}

function asText(report: Report): string {
	return overviewRows(report, PLAIN, TEXT_WIDTH)
		.map(({ text, item }) => (item ? text.replace(/^/gm, "  ") : text))
		.join("\n");
}

async function revoke(host: Host, ctx: ExtensionContext, path?: string): Promise<void> {
	const files = host.consent.inState("approved").filter((file) => file.path === (path ?? file.path));
	if (files.length === 0) {
		const trusted = host.consent.inState("trusted").length > 0;
		tell(ctx, trusted ? "Pi itself trusts this project. Change that with /trust." : "No project file is approved.");
		return;
	}
	await host.consent.revoke(files);
	await host.start(ctx, "consent");
	tell(ctx, `Revoked the approval of ${plural(files.length, "project file")}.`);
}

async function browse(host: Host, features: RegisteredFeatures, ctx: ExtensionContext): Promise<void> {
	const actions = ({ file }: Item = {}): MenuAction<Step>[] => {
		if (file?.state === "waiting")
			return [{ key: "a", label: "approve", run: () => () => askConsent(host, ctx, [file.path]) }];
		if (file?.state === "approved")
			return [{ key: "r", label: "revoke", run: () => () => revoke(host, ctx, file.path) }];
		return [];
	};
	for (;;) {
		const report = await gatherReport(host, features, ctx);
		const { length } = report.problems;
		const step = await showMenu<Item, Step>(ctx, {
			title: "pi-essentials",
			summary: (style) =>
				length > 0 ? style.fg("warning", plural(length, "problem")) : style.fg("dim", "no problems"),
			rows: (style, width) => overviewRows(report, style, width),
			actions,
		});
		if (!step) return;
		await step();
	}
}
