/** Applies edits to `pi-essentials.json` in a running session. The model can write that file, so more power is asked for. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Consent } from "../consent.ts";
import { type Host, tell } from "../host.ts";
import { type ConfigFile, readConfigFiles } from "./load.ts";
import { changedSettings, describeChange, givesMorePower, resolveConfig, type SettingChange } from "./resolve.ts";

type Prompt = { title: string; body: string; signal?: AbortSignal };
type Confirm = (ctx: ExtensionContext, prompt: Prompt) => Promise<boolean>;

const TITLE = "pi-essentials.json was edited. Apply these changes?";

export function followConfigFiles(host: Host, confirm: Confirm): void {
	host.onRefresh(async (ctx) => {
		const files = await readConfigFiles(ctx.cwd);
		const edited = files.filter((file) => !host.configFiles.some((known) => isSame(file, known)));
		// A file that is half written must not lift the restrictions that it held.
		const broken = edited.filter(({ isUnreadable }) => isUnreadable).flatMap(({ problems }) => problems);
		const cure = "The settings stay as they were until it is corrected.";
		const problems = broken.map(({ message }) => ({ message, cure }));
		host.report("config edit", problems);
		if (edited.length === 0 || broken.length > 0) return;

		const consent = new Consent(host.pi, ctx);
		const wanted = resolveConfig(files, (file) => consent.allows(file));
		const changes = changedSettings(host, wanted);
		const grants = changes.filter(givesMorePower);
		const prompt = { title: TITLE, body: list(grants), signal: ctx.signal };
		const isGranted = grants.length === 0 || (await confirm(ctx, prompt));
		const declined = isGranted ? [] : grants;
		await host.applyEdit(ctx, files, declined);
		announce(host, ctx, changes, declined);
	});
}

function isSame(a: ConfigFile, b: ConfigFile): boolean {
	return a.path === b.path && a.text === b.text && a.isUnreadable === b.isUnreadable;
}

const list = (changes: SettingChange[]): string => changes.map(describeChange).join("\n");

function announce({ pi }: Host, ctx: ExtensionContext, changes: SettingChange[], declined: SettingChange[]): void {
	const applied = changes.filter((change) => !declined.includes(change));
	const parts: string[] = [];
	if (applied.length > 0) parts.push(`pi-essentials.json changed:\n${list(applied)}`);
	if (declined.length > 0) parts.push(`Not approved, so not in force until /reload:\n${list(declined)}`);
	if (parts.length === 0) return;
	const content = parts.join("\n");
	tell(ctx, content);
	pi.sendMessage({ customType: "essentials-config", content, display: false }, { triggerTurn: false });
}
