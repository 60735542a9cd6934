/** The `/essentials` command and its menu. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Features } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { plural } from "../core/text.ts";
import { type Command, tellOutcome } from "../ui/command.ts";
import { askConsent } from "../ui/consent-dialog.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import type { MenuAction } from "../ui/menu.ts";
import { gatherGrants, gatherOverview } from "./report.ts";
import { type OverviewItem, overviewRows, overviewText } from "./view.ts";

interface Parts {
	host: Host;
	features: Features;
	dialogs: Dialogs;
}

/** What the menu closed to do. Text that it returns is shown. */
type Step = () => Promise<unknown>;

export function essentialsCommand(parts: Parts): Command {
	const { host, features, dialogs } = parts;
	return {
		async bare(ctx) {
			await host.refresh(ctx);
			return ctx.mode === "tui" ? browse(parts, ctx) : overviewText(await gatherOverview(host, features, ctx));
		},
		subcommands: {
			approve: {
				about: "Review this project's files and approve them",
				async run(_rest, ctx) {
					await host.refresh(ctx);
					await askConsent(host, dialogs, ctx);
				},
			},
			import: {
				about: "Bring MCP servers and agents from Claude, Cursor, Codex and others",
				run(_rest, ctx) {
					const { mcp } = features;
					if (!mcp?.importFromClients || !host.config.mcp.enabled) {
						throw new Error("Importing needs the mcp feature, which is off. /essentials says why.");
					}
					return mcp.importFromClients(ctx);
				},
			},
			revoke: {
				about: "Take back all that you approved or allowed in this project",
				run: (_rest, ctx) => revokeAll(parts, ctx),
			},
		},
	};
}

async function revokeFiles(host: Host, ctx: ExtensionContext, files: { path: string }[]): Promise<string> {
	await host.consent.revoke(files);
	await host.start(ctx, "reconfigure");
	return `Revoked the approval of ${plural(files.length, "project file")}.`;
}

async function revokeAll({ host, features }: Parts, ctx: ExtensionContext): Promise<string> {
	const lines: string[] = [];
	for (const grant of await gatherGrants(features, ctx)) {
		await grant.revoke();
		lines.push(`Revoked: ${grant.label}`);
	}
	const approved = host.consent.inState("approved");
	if (approved.length > 0) lines.push(await revokeFiles(host, ctx, approved));
	if (host.consent.inState("trusted").length > 0) lines.push("Pi itself trusts this project. Change that with /trust.");
	return lines.join("\n") || "No project file is approved.";
}

function actionsOn({ file, grant }: OverviewItem, { host, dialogs }: Parts, ctx: ExtensionContext): MenuAction<Step>[] {
	const only = (key: "a" | "r", label: string, step: Step): MenuAction<Step>[] => [{ key, label, run: () => step }];
	if (grant) return only("r", "revoke", () => grant.revoke());
	if (file?.state === "approved") return only("r", "revoke", () => revokeFiles(host, ctx, [file]));
	if (file?.state === "waiting") return only("a", "approve", () => askConsent(host, dialogs, ctx, [file.path]));
	return [];
}

async function browse(parts: Parts, ctx: ExtensionContext): Promise<void> {
	const { host, features, dialogs } = parts;
	for (;;) {
		const overview = await gatherOverview(host, features, ctx);
		const problems = overview.problems.length;
		const step = await dialogs.menu<OverviewItem, Step>(ctx, {
			title: "pi-essentials",
			summary: (style) =>
				problems > 0 ? style.fg("warning", plural(problems, "problem")) : style.fg("dim", "no problems"),
			rows: (style, width) => overviewRows(overview, style, width),
			actions: (item = {}) => actionsOn(item, parts, ctx),
		});
		if (!step) return;
		await tellOutcome(ctx, step);
	}
}
