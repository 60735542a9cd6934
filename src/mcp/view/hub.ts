/** The `/mcp` hub: every server with its state, and keys that act on the one under the cursor. */
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type KeyId, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { errorMessage, safeLine } from "../../core/text.ts";
import { askConsent } from "../../ui/consent-dialog.ts";
import type { Style } from "../../ui/frame.ts";
import { type MenuAction, type MenuRow, showMenu } from "../../ui/menu.ts";
import { turnOffBuiltIn, warnsAtStart } from "../built-in.ts";
import { EXPOSURES } from "../config/entry.ts";
import { isUsable } from "../config/server.ts";
import { usesOAuth } from "../connection/credentials.ts";
import { MANAGE } from "../manage.ts";
import type { Pool } from "../pool.ts";
import { LOOKS, SETTING_ROW, serverRow, settingRow, toolRows } from "./rows.ts";
import { describeServers, type ServerView } from "./status.ts";

/** It may return something to report. */
type Work = () => Promise<string | undefined>;

interface HubAction {
	key: KeyId;
	label: string;
	work: Work;
	/** The hub closes for it, and opens again after. */
	takesScreen?: boolean;
}

function watch({ session }: Pool) {
	return (redraw: () => void) => {
		session.watchers.add(redraw);
		return () => session.watchers.delete(redraw);
	};
}

async function showTools(pool: Pool, ctx: ExtensionContext, name: string): Promise<undefined> {
	const server = pool.server(name);
	if (!pool.catalog.listing(server)) void pool.list([server]);
	await showMenu(ctx, {
		title: `Tools of ${safeLine(name)}`,
		watch: watch(pool),
		actions: () => [],
		rows: (style) => describeServers(pool, [server]).flatMap((view) => toolRows(view, style)),
	});
}

async function chooseExposure(pool: Pool, ctx: ExtensionContext, name: string): Promise<string | undefined> {
	const meanings = ["through mcp and codemode", "through mcp and tool_search", "in every request", "out of reach"];
	const options = EXPOSURES.map((exposure, at) => `${exposure}: ${meanings[at]}`);
	const exposure = EXPOSURES[options.indexOf((await ctx.ui.select(`Tools of ${safeLine(name)}`, options)) ?? "")];
	return exposure && `Exposure saved for this project in ${await pool.choose(pool.server(name), { exposure })}.`;
}

function serverActions(pool: Pool, ctx: ExtensionContext, { server, state }: ServerView): HubAction[] {
	const { name } = server;
	const { host } = pool.session;
	const manage = (key: KeyId, label: string, action: keyof typeof MANAGE): HubAction => ({
		key,
		label,
		work: () => MANAGE[action]({ pool, ctx, name }),
		takesScreen: action === "auth",
	});
	const screen = (key: KeyId, label: string, work: Work): HubAction => ({ key, label, work, takesScreen: true });
	const waiting = host.consent.inState("waiting").flatMap(({ path }) => (path.endsWith("mcp.json") ? path : []));
	const approve = async (): Promise<undefined> => void (await askConsent(host, ctx, waiting));
	if (server.unapproved) return [screen("enter", "review", approve)];
	const usable = isUsable(server);
	const signsIn = usable && usesOAuth(server.entry);
	const toggle = state === "disabled" ? "enable" : "disable";
	return [
		usable && state !== "needs sign-in" && screen("enter", "tools", () => showTools(pool, ctx, name)),
		signsIn && manage(state === "needs sign-in" ? "enter" : "s", "sign in", "auth"),
		manage("e", toggle, toggle),
		usable && manage("r", state === "idle" ? "start" : "restart", "reconnect"),
		state === "running" && manage("d", "stop", "disconnect"),
		waiting.length > 0 && screen("a", "approve project", approve),
		signsIn && state !== "needs sign-in" && manage("o", "sign out", "logout"),
		usable && screen("x", "exposure", () => chooseExposure(pool, ctx, name)),
	].filter((action) => action !== false);
}

export async function showHub(pool: Pool, ctx: ExtensionContext): Promise<void> {
	const { session, catalog } = pool;
	const rank = ({ state }: ServerView): number => Object.keys(LOOKS).indexOf(state);
	// Sorted once, so that a row does not leave the cursor when its state changes.
	const order = describeServers(pool)
		.sort((a, b) => rank(a) - rank(b) || a.server.name.localeCompare(b.server.name))
		.map(({ server }) => server.name);
	const offersSetting = warnsAtStart(session.cwd);
	/** What the last action had to say, shown under its row. */
	let outcome: { item: string; text: string; color: ThemeColor } | undefined;
	let focus: string | undefined;

	async function perform(item: string, work: Work): Promise<void> {
		focus = item;
		outcome = undefined;
		try {
			outcome = { item, text: (await work()) ?? "", color: "success" };
		} catch (error) {
			outcome = { item, text: errorMessage(error), color: "error" };
		}
		session.changed();
	}

	function rows(style: Style, width: number): MenuRow<string>[] {
		const views = describeServers(pool).sort((a, b) => order.indexOf(a.server.name) - order.indexOf(b.server.name));
		const longest = Math.max(...views.map(({ server }) => server.name.length));
		const list = views.map((view) => serverRow(view, Math.min(longest, Math.max(8, width - 30), 32), style, width));
		if (offersSetting) list.push(settingRow(style));
		const { item, text, color } = outcome ?? {};
		// A server's trouble is under its row already.
		if (text && color && !views.some(({ notes }) => notes.some((note) => text.includes(note)))) {
			list.find((row) => row.item === item)?.detail?.unshift(style.fg(color, safeLine(text)));
		}
		const skipped = session.problems.flatMap(({ message }) => wrapTextWithAnsi(safeLine(message), width));
		return [...list, ...skipped.map((line) => ({ text: style.fg("warning", line) }))];
	}

	function actions(item = ""): MenuAction<() => Promise<void>>[] {
		const [view] = describeServers(
			pool,
			catalog.servers.filter(({ name }) => name === item),
		);
		const setting: HubAction = {
			key: "enter",
			label: "turn the built-in off",
			work: () => turnOffBuiltIn(session.cwd),
		};
		const offered = view ? serverActions(pool, ctx, view) : item === SETTING_ROW ? [setting] : [];
		return offered.map(({ key, label, work, takesScreen }) => ({
			key,
			label,
			run: () => (takesScreen ? () => perform(item, work) : void perform(item, work)),
		}));
	}

	const running = (): number => catalog.usable.filter((server) => pool.state(server) === "running").length;
	while (!pool.signal.aborted) {
		const showScreen = await showMenu(ctx, {
			title: "MCP servers",
			summary: (style) => style.fg("dim", `${running()} running`),
			startAt: (item) => item === focus,
			watch: watch(pool),
			rows,
			actions,
		});
		if (!showScreen) return;
		await showScreen();
	}
}
